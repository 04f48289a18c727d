// A probe (see clients.py) for Redisson. -Dread-from=primary turns off reads from replicas.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.redisson.Redisson;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

public class RedissonProbe {
    public static void main(String[] addresses) {
        var config = new Config().setCodec(StringCodec.INSTANCE);
        for (String address : addresses)
            config.useClusterServers().addNodeAddress("redis://" + address);
        if ("primary".equals(System.getProperty("read-from")))
            config.useClusterServers().setReadMode(ReadMode.MASTER);
        var client = Redisson.create(config);
        System.out.println("ready");
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(key -> client.getBucket(key).getAsync()
            .whenComplete((value, error) -> System.out.println(key + (error == null ? " ok" : " failed"))));
        System.exit(0);
    }
}
