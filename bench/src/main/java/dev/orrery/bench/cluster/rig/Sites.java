package dev.orrery.bench.cluster.rig;

import java.nio.file.Path;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/**
 * Sites that reach each other only by {@link Link}s. Each is a {@link Subnamespace} and a zone. Hosts at one site reach
 * each other with no delay.
 */
public final class Sites implements Topology {
    private final Path directory;
    private final IntUnaryOperator siteOfHost;

    /** A JVM makes one of these at most. The links keep their sockets and logs in the directory. */
    public Sites(Path directory, int sites, int hosts, IntUnaryOperator siteOfHost) {
        this.directory = directory;
        this.siteOfHost = siteOfHost;
        Subnamespace.prepare();
        for (int site = 0; site < sites; site++) {
            new Subnamespace(site).create();
        }
        for (int host = 0; host < hosts; host++) {
            network(host).ip("address add " + gossipIp(host) + "/32 dev lo");
        }
    }

    /** Joins two sites by a link with that delay each way, and no limit of rate until it is shaped. */
    public Link connect(int site, int otherSite, int oneWayMillis) {
        return new Link(directory, site, otherSite, oneWayMillis);
    }

    public int site(int host) {
        return siteOfHost.applyAsInt(host);
    }

    @Override
    public String gossipIp(int host) {
        return "10." + site(host) + ".0." + (host + 1);
    }

    @Override
    public String apiIp(int host) {
        return network(host).apiIp(host);
    }

    @Override
    public List<String> command(int host, List<String> command) {
        return Stream.concat(network(host).prefix().stream(), command.stream()).toList();
    }

    @Override
    public String zone(int host) {
        return "/z" + site(host);
    }

    private Subnamespace network(int host) {
        return new Subnamespace(site(host));
    }
}
