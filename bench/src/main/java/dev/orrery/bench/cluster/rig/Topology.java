package dev.orrery.bench.cluster.rig;

import java.util.List;

/** Where each host of a cluster runs: all on the {@link Loopback}, or at several {@link Sites}. */
public interface Topology {
    /** The IP address at which other hosts reach it. */
    String gossipIp(int host);

    /** The IP address at which the harness reaches it, with no delay. */
    String apiIp(int host);

    /** The command, made to run in the host's network. */
    List<String> command(int host, List<String> command);

    /** The host's zone, such as {@code /z1}; empty for the root. */
    String zone(int host);

    default String gossipAddress(int host) {
        return gossipIp(host) + ":" + Loopback.GOSSIP_PORT;
    }

    default String apiAddress(int host) {
        return apiIp(host) + ":" + Loopback.API_PORT;
    }

    /** Every host on the loopback, dealt to the zones in turn. */
    record OnLoopback(int zones) implements Topology {
        @Override
        public String gossipIp(int host) {
            return Loopback.address(host);
        }

        @Override
        public String apiIp(int host) {
            return Loopback.address(host);
        }

        @Override
        public List<String> command(int host, List<String> command) {
            return command;
        }

        @Override
        public String zone(int host) {
            return zones == 1 ? "" : "/z" + host % zones;
        }
    }
}
