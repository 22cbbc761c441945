package dev.orrery.server.dns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;

@Timeout(60)
class DnsServerTest {
    private final Agent agent =
            Agent.builder().set("address", "10.0.0.5").set("port", 8080).start();
    private final DnsServer server = DnsServer.start(
            agent,
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            "orrery",
            name -> !name.equals("private"));

    @AfterEach
    void stop() {
        server.close();
        agent.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Web.Query.Orrery          | A    | NOERROR 10.0.0.5
            web.query.orrery          | AAAA | NOERROR
            web.query.orrery          | TXT  | NOERROR
            web.query.orrery          | SRV  | NOERROR 1 1 8080 0a000005.addr.orrery. 10.0.0.5
            _web._tcp.query.orrery    | SRV  | NOERROR 1 1 8080 0a000005.addr.orrery. 10.0.0.5
            0a000005.addr.orrery      | A    | NOERROR 10.0.0.5
            six.net.query.orrery      | AAAA | NOERROR fd00:0:0:0:0:0:0:5
            six.net.query.orrery      | SRV  | NOERROR
            net.query.orrery          | A    | NOERROR
            query.orrery              | A    | NOERROR
            named.query.orrery        | A    | NOERROR
            counts.query.orrery       | A    | SERVFAIL
            private.query.orrery      | A    | NXDOMAIN
            absent.query.orrery       | A    | NXDOMAIN
            no%name.query.orrery      | A    | NXDOMAIN
            0a00.addr.orrery          | A    | NXDOMAIN
            web.orrery                | A    | NXDOMAIN
            elsewhere.test            | A    | REFUSED
            """)
    void eachNameHasItsRecords(String name, String type, String expected) throws IOException {
        agent.install("web", "SELECT address, port FROM hosts");
        agent.install("private", "SELECT address FROM hosts");
        agent.install("six.net", "SELECT 'fd00::5' AS sys_address, 70000 AS port FROM hosts");
        agent.install("named", "SELECT 'localhost' AS address FROM hosts");
        agent.install("counts", "SELECT count(*) FROM hosts");
        Message reply = ask(name, type, false);
        Stream<String> records = Stream.of(Section.ANSWER, Section.ADDITIONAL)
                .flatMap(section -> reply.getSection(section).stream())
                .filter(record -> record.getType() != Type.OPT)
                .map(record -> " " + record.rdataToString());
        assertThat(Rcode.string(reply.getRcode()) + records.collect(Collectors.joining()))
                .isEqualTo(expected);
    }

    @Test
    void garbageStopsNothingAndTcpGivesTheSame() throws IOException {
        agent.install("web", "SELECT address FROM hosts");
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            for (int length = 0; length < 40; length++) {
                byte[] garbage = new byte[length];
                new Random(length).nextBytes(garbage);
                socket.send(new DatagramPacket(garbage, length, server.address().resolve()));
            }
        }
        assertThat(ask("web.query.orrery", "A", false).getSection(Section.ANSWER))
                .hasSize(1)
                .isEqualTo(ask("web.query.orrery", "A", true).getSection(Section.ANSWER));
    }

    @Test
    void anAnswerPastTheClientsLimitIsCutShortOverUdpAndWholeOverTcp() throws IOException {
        // A target's name is never compressed, so under this domain four records pass 512 bytes.
        String domain = "a".repeat(60) + "." + "b".repeat(60);
        String key = Agent.newKey();
        List<Agent> hosts =
                new ArrayList<>(List.of(Agent.builder().key(key).set("port", 1).start()));
        Agent first = hosts.get(0);
        try (DnsServer wide = DnsServer.start(
                first, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), domain, name -> true)) {
            for (int port = 2; port <= 4; port++) {
                hosts.add(Agent.builder()
                        .key(key)
                        .join(first.address())
                        .set("port", port)
                        .start());
            }
            first.install("web", "SELECT '10.0.0.5' AS address, port FROM hosts");
            await().until(() -> first.get("web").rows().size() == 4);
            SimpleResolver resolver = new SimpleResolver(wide.address().resolve());
            resolver.setEDNS(null);
            Message question = question("web.query." + domain, "SRV");
            assertThat(resolver.send(question).getSection(Section.ANSWER)).hasSize(4);
            resolver.setIgnoreTruncation(true);
            Message cut = resolver.send(question);
            assertThat(cut.getHeader().getFlag(Flags.TC)).isTrue();
            assertThat(cut.numBytes()).isLessThanOrEqualTo(512);
        } finally {
            hosts.forEach(Agent::close);
        }
    }

    private static Message question(String name, String type) throws IOException {
        return Message.newQuery(Record.newRecord(Name.fromString(name + "."), Type.value(type), DClass.IN));
    }

    private Message ask(String name, String type, boolean overTcp) throws IOException {
        SimpleResolver resolver = new SimpleResolver(server.address().resolve());
        resolver.setTCP(overTcp);
        resolver.setIgnoreTruncation(true);
        return resolver.send(question(name, type));
    }
}
