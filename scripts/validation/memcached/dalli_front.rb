# Serves get, set and delete through Dalli, with a client of its own for each connection.
# Usage: dalli_front.rb PORT TIMEOUT_S EJECT_FOR_S SERVER...
require 'dalli'
require 'socket'

port, timeout, eject_for, *servers = ARGV
Dalli.logger.level = Logger::FATAL
listener = TCPServer.new('127.0.0.1', port.to_i)

def answer(client, verb, key, value)
  case verb
  when 'get' then (found = client.get(key)) ? "VALUE\r\n#{found}\r\nEND" : 'END'
  when 'set' then client.set(key, value).then { 'STORED' }
  else client.delete(key).then { 'DELETED' }
  end
rescue Dalli::DalliError
  'FAILED'
end

loop do
  Thread.new(listener.accept) do |caller|
    client = Dalli::Client.new(servers.dup, socket_timeout: timeout.to_f, down_retry_delay: eject_for.to_f)
    while (line = caller.gets)
      verb, key = line.split
      caller.write("#{answer(client, verb, key, verb == 'set' && caller.gets.chomp)}\r\n")
    end
  end
end
