// A probe (see clients.py) for Lettuce. -Drefresh-every=SECONDS turns on periodic refreshes.
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;

public class LettuceProbe {
    public static void main(String[] addresses) {
        var nodes = Arrays.stream(addresses).map(each -> RedisURI.create("redis://" + each)).toList();
        var client = RedisClusterClient.create(nodes);
        Long period = Long.getLong("refresh-every");
        if (period != null) {
            var refresh = ClusterTopologyRefreshOptions.builder().enablePeriodicRefresh(Duration.ofSeconds(period));
            client.setOptions(ClusterClientOptions.builder().topologyRefreshOptions(refresh.build()).build());
        }
        var commands = client.connect().async();
        System.out.println("ready");
        new BufferedReader(new InputStreamReader(System.in)).lines().forEach(key -> commands.get(key)
            .whenComplete((value, error) -> System.out.println(key + (error == null ? " ok" : " failed"))));
        System.exit(0);
    }
}
