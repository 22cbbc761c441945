package dev.orrery.server.dns;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.xbill.DNS.AAAARecord;
import org.xbill.DNS.ARecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.Record;
import org.xbill.DNS.SOARecord;
import org.xbill.DNS.SRVRecord;
import org.xbill.DNS.TextParseException;
import org.xbill.DNS.Type;

/**
 * The DNS records of one domain. {@code NAME.query.DOMAIN} has the addresses in a standing query's answer, and SRV
 * records if the answer has ports. An SRV record's target is {@code HEX.addr.DOMAIN}, where HEX is the target's
 * address.
 */
final class Records {
    /** Short, because an answer can change, and a query can be installed or removed, within a second. */
    private static final long TTL_SECONDS = 1;

    private static final int MAX_PORT = 65_535;

    /** The records of one name and type, and the addresses of their targets. */
    record Found(List<Record> answers, List<Record> additional) {
        static final Found NOTHING = new Found(List.of(), List.of());
    }

    private record Endpoint(InetAddress address, int port) {}

    private final Agent agent;
    private final LastGoodAnswers answers;
    private final Name domain;
    private final Predicate<String> published;

    Records(Agent agent, Name domain, Predicate<String> published) {
        this.agent = agent;
        this.answers = new LastGoodAnswers(agent);
        this.domain = domain;
        this.published = published;
    }

    boolean covers(Name name) {
        return name.subdomain(domain);
    }

    Record authority() {
        return new SOARecord(domain, DClass.IN, TTL_SECONDS, domain, domain, 1, 3600, 600, 86_400, TTL_SECONDS);
    }

    /** Empty if there is no such name. Throws {@link OrreryException} if the agent cannot tell. */
    Optional<Found> find(Name name, int type) {
        List<String> labels = new ArrayList<>();
        for (int i = 0; i < name.labels() - domain.labels(); i++) {
            labels.add(name.getLabelString(i).toLowerCase(Locale.ROOT));
        }
        if (labels.isEmpty()) {
            return Optional.of(type == Type.SOA ? new Found(List.of(authority()), List.of()) : Found.NOTHING);
        }
        String kind = labels.remove(labels.size() - 1);
        if (!kind.equals("query") && !kind.equals("addr")) {
            return Optional.empty();
        }
        if (labels.isEmpty()) {
            return Optional.of(Found.NOTHING);
        }
        return kind.equals("addr")
                ? ofAddress(name, type, String.join(".", labels))
                : ofQuery(name, type, String.join(".", labels));
    }

    private static Optional<Found> ofAddress(Name name, int type, String hex) {
        try {
            InetAddress address = InetAddress.getByAddress(HexFormat.of().parseHex(hex));
            return Optional.of(new Found(
                    Stream.of(addressRecord(name, address))
                            .filter(record -> record.getType() == type)
                            .toList(),
                    List.of()));
        } catch (UnknownHostException | IllegalArgumentException notAnAddress) {
            return Optional.empty();
        }
    }

    private Optional<Found> ofQuery(Name name, int type, String asked) {
        String query = asked.replaceFirst("^_(.+)\\._(tcp|udp)$", "$1");
        Optional<Answer> answer = published.test(query) ? read(query) : Optional.empty();
        if (answer.isEmpty()) {
            // A resolver that asks label by label (RFC 9156) stops at the first name that does not exist, so the
            // parents of served names must exist.
            boolean isAbove = asked.matches("(.*\\.)?_(tcp|udp)")
                    || AgentInternals.of(agent).queryNames().stream()
                            .filter(published)
                            .anyMatch(other -> other.endsWith("." + asked));
            return isAbove ? Optional.of(Found.NOTHING) : Optional.empty();
        }
        if (type != Type.A && type != Type.AAAA && type != Type.SRV) {
            return Optional.of(Found.NOTHING);
        }
        List<Endpoint> endpoints = endpoints(query, answer.get(), type == Type.SRV);
        // Most clients take the first record, so shuffling spreads their load.
        Collections.shuffle(endpoints, ThreadLocalRandom.current());
        if (type != Type.SRV) {
            List<Record> addresses = endpoints.stream()
                    .map(endpoint -> addressRecord(name, endpoint.address()))
                    .filter(record -> record.getType() == type)
                    .toList();
            return Optional.of(new Found(addresses, List.of()));
        }
        return Optional.of(new Found(
                endpoints.stream()
                        .<Record>map(endpoint -> new SRVRecord(
                                name, DClass.IN, TTL_SECONDS, 1, 1, endpoint.port(), target(endpoint.address())))
                        .toList(),
                endpoints.stream()
                        .map(Endpoint::address)
                        .distinct()
                        .map(address -> addressRecord(target(address), address))
                        .toList()));
    }

    private Optional<Answer> read(String query) {
        try {
            Names.query(query);
        } catch (OrreryException notAName) {
            return Optional.empty();
        }
        try {
            return Optional.of(answers.get(query));
        } catch (OrreryException e) {
            if (e.kind() != OrreryException.Kind.NOT_FOUND) {
                throw e;
            }
            if (agent.connectivity().isCutOff()) {
                throw new OrreryException(UNAVAILABLE, "the query may have been installed out of this agent's reach");
            }
            return Optional.empty();
        }
    }

    /** A row without a valid address, or port if that is wanted, is left out. */
    private static List<Endpoint> endpoints(String query, Answer answer, boolean withPorts) {
        int addressAt = column(answer, "address", "sys_address");
        int portAt = column(answer, "port");
        if (addressAt < 0) {
            throw new OrreryException(BAD_INPUT, "the query " + query + " has no column named address or sys_address");
        }
        Set<Endpoint> endpoints = new LinkedHashSet<>();
        for (List<Value> row : answer.rows()) {
            int port = withPorts && portAt >= 0 ? port(row.get(portAt)) : 0;
            if (port > 0 || !withPorts) {
                IpLiteral.parse(row.get(addressAt).display())
                        .ifPresent(address -> endpoints.add(new Endpoint(address, port)));
            }
        }
        return new ArrayList<>(endpoints);
    }

    private static int column(Answer answer, String... names) {
        List<String> columns = answer.columns().stream()
                .map(column -> column.toLowerCase(Locale.ROOT))
                .toList();
        return Stream.of(names)
                .mapToInt(columns::indexOf)
                .filter(at -> at >= 0)
                .findFirst()
                .orElse(-1);
    }

    private static int port(Value cell) {
        Value number = cell instanceof Value.Text text ? Value.parse(text.value()) : cell;
        return number instanceof Value.Int whole && whole.value() > 0 && whole.value() <= MAX_PORT
                ? (int) whole.value()
                : 0;
    }

    private static Record addressRecord(Name name, InetAddress address) {
        return address instanceof Inet4Address
                ? new ARecord(name, DClass.IN, TTL_SECONDS, address)
                : new AAAARecord(name, DClass.IN, TTL_SECONDS, address);
    }

    private Name target(InetAddress address) {
        try {
            return Name.fromString(HexFormat.of().formatHex(address.getAddress()) + ".addr", domain);
        } catch (TextParseException e) {
            throw new IllegalStateException("the domain's length was checked", e);
        }
    }
}
