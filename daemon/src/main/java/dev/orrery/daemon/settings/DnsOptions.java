package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.net.AddressSpec;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;
import dev.orrery.server.dns.DnsServer;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code orrery agent} that concern DNS. */
public final class DnsOptions {
    private static final int DEFAULT_PORT = 7453;

    /** @param queries empty for all */
    public record Checked(InetSocketAddress address, String domain, Set<String> queries) {
        public DnsServer serve(Agent agent) {
            return DnsServer.start(agent, address, domain, name -> queries.isEmpty() || queries.contains(name));
        }
    }

    @Option(
            names = "--dns",
            paramLabel = "ADDR",
            description = "Serve standing queries' hosts by DNS here, as NAME.query.orrery (port: 7453).")
    private @Nullable String dns;

    @Option(
            names = "--dns-domain",
            paramLabel = "DOMAIN",
            description = "The domain to serve them under (default: orrery).")
    private @Nullable String domain;

    @Option(
            names = "--dns-query",
            paramLabel = "NAME",
            description = "Serve only this query. May be repeated, and is required beyond loopback.")
    private List<String> queries = new ArrayList<>();

    Optional<Checked> check() {
        if (dns == null) {
            if (domain != null || !queries.isEmpty()) {
                throw new OrreryException(BAD_INPUT, "--dns-domain and --dns-query are for DNS: add --dns ADDR");
            }
            return Optional.empty();
        }
        InetSocketAddress address = AddressSpec.resolve("--dns", dns, DEFAULT_PORT);
        if (queries.isEmpty() && !address.getAddress().isLoopbackAddress()) {
            throw new OrreryException(
                    BAD_INPUT,
                    "DNS asks for no token, and other machines could reach " + HostPort.of(address)
                            + ": name the queries to serve, with --dns-query");
        }
        return Optional.of(new Checked(
                address,
                DnsServer.domain(domain == null ? "orrery" : domain),
                queries.stream().map(Names::query).collect(Collectors.toSet())));
    }
}
