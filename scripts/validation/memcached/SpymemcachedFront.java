import java.io.*;
import java.net.*;
import java.util.Arrays;
import net.spy.memcached.*;

/** Serves get, set and delete through one spymemcached client. Arguments: PORT TIMEOUT_MS SERVER... */
class SpymemcachedFront {
    public static void main(String[] arguments) throws IOException {
        var client = new MemcachedClient(
            new ConnectionFactoryBuilder().setOpTimeout(Long.parseLong(arguments[1])).build(),
            AddrUtil.getAddresses(Arrays.asList(arguments).subList(2, arguments.length)));
        var listener = new ServerSocket(Integer.parseInt(arguments[0]), 200, InetAddress.getByName("127.0.0.1"));
        while (true) {
            var caller = listener.accept();
            new Thread(() -> serve(client, caller)).start();
        }
    }

    static void serve(MemcachedClient client, Socket caller) {
        try (caller) {
            var lines = new BufferedReader(new InputStreamReader(caller.getInputStream()));
            for (String line; (line = lines.readLine()) != null;) {
                String[] words = line.split(" ");
                String value = words[0].equals("set") ? lines.readLine() : null;
                caller.getOutputStream().write((answer(client, words[0], words[1], value) + "\r\n").getBytes());
            }
        } catch (IOException closed) {
            // The caller has gone.
        }
    }

    static String answer(MemcachedClient client, String verb, String key, String value) {
        try {
            if (verb.equals("get")) {
                Object found = client.get(key);
                return found == null ? "END" : "VALUE\r\n" + found + "\r\nEND";
            }
            (verb.equals("set") ? client.set(key, 0, value) : client.delete(key)).get();
            return "DONE";
        } catch (Exception failure) {
            return "FAILED";
        }
    }
}
