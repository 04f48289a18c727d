// A probe (see clients.py) for Jedis, with a thread for each request that is waiting.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;

public class JedisProbe {
    public static void main(String[] addresses) {
        var nodes = Arrays.stream(addresses).map(HostAndPort::from).collect(Collectors.toSet());
        var client = new JedisCluster(nodes);
        var threads = Executors.newCachedThreadPool();
        System.out.println("ready");
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(key -> threads.execute(() -> {
            try {
                client.get(key);
                System.out.println(key + " ok");
            } catch (RuntimeException error) {
                System.out.println(key + " failed");
            }
        }));
        System.exit(0);
    }
}
