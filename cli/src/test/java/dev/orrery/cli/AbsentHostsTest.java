package dev.orrery.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.Network;
import dev.orrery.agent.TestCluster;
import dev.orrery.agent.Verdict;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.diagnostics.Finding;
import dev.orrery.api.Connectivity;
import dev.orrery.daemon.services.MemberHooks;
import dev.orrery.daemon.services.Service;
import dev.orrery.server.ApiServer;
import dev.orrery.server.dashboard.Overview;
import dev.orrery.server.dns.DnsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;

/** Holds commands, endpoints, hooks, metrics and DNS to the table in docs/absence.md. */
@Timeout(180)
class AbsentHostsTest {
    private static final String TOKEN = "a-token-for-this-test";
    private static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @TempDir
    Path directory;

    private final TestCluster cluster = new TestCluster();
    private final List<AutoCloseable> open = new ArrayList<>();
    private Agent asker;
    private List<Agent> webs;
    private Map<String, String> environment;

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable resource : open) {
            resource.close();
        }
        cluster.close();
    }

    @Test
    void nothingThatSpeaksForEveryHostSucceedsWhileOneHasFailed() throws Exception {
        startFleet();
        Agent offender = webs.get(0);
        offender.set("disk", 95);
        assertThat(run("check", "disk", "disk <= 90").status()).isEqualTo(1);
        assertThat(get("/metrics/queries")).contains("orrery_query_missing{query=\"web\"} 0");
        Background watching = inBackground("check", "disk", "--watch");
        eventually(() -> watching.err().contains("is broken"));
        run("vote", "ship", "yes").ok();

        cluster.crash(offender);
        eventually(() -> asker.stats().failed() == 1);
        for (List<String> command : List.of(
                List.of("check", "disk"),
                List.of("call", "echo", "--where", "true"),
                List.of("publish", "news", "hello"),
                List.of("locate", "--where", "disk > 0", "--limit", "5"))) {
            Run strict = run(command.toArray(String[]::new));
            assertThat(strict.status()).as("%s: %s", command, strict.err()).isEqualTo(3);
            assertThat(strict.err())
                    .contains("1 host has failed (--allow-partial")
                    .doesNotContain("holds on");
            List<String> lenient = new ArrayList<>(command);
            lenient.add("--allow-partial");
            run(lenient.toArray(String[]::new)).ok();
        }
        for (List<String> command : List.of(
                List.of("query", "SELECT count(*) FROM hosts"),
                List.of("get", "web"),
                List.of("members"),
                List.of("tally", "ship"),
                List.of("place", "--by", "disk"),
                List.of("locate", "--where", "disk > 0", "--limit", "5", "--allow-partial"))) {
            Run report = run(command.toArray(String[]::new));
            report.ok();
            assertThat(report.err()).as("%s", command).contains("1 host has failed");
        }
        assertThat(run("get", "web", "--require-all").status()).isEqualTo(3);
        assertThat(run("place", "--by", "disk", "--count", "5").err()).contains("1 host has failed");
        eventually(() -> watching.err().contains("cannot tell whether the invariant disk holds: 1 host has failed"));
        assertThat(watching.err()).doesNotContain("holds on");

        assertThat(asker.coordinator().breaches("disk").rows()).isNotEmpty();
        assertThat(asker.coordinator().verdict("disk").status()).isEqualTo(Verdict.Status.UNKNOWN);
        assertThat(get("/v1/checks/disk")).contains("\"verdict\":\"unknown\"", "\"rows\":[[null,null]]");
        assertThat(get("/v1/checks/disk?allow_partial=true")).contains("\"verdict\":\"unknown\"", "\"rows\":[]");
        assertThat(get("/metrics/queries")).contains("orrery_query_missing{query=\"web\"} 1");

        run("forget", offender.name()).ok();
        eventually(() -> run("check", "disk").status() == 0);

        webs.get(1).close();
        eventually(() -> run("members", "--status", "left").ok().contains("/web2"));
        assertThat(run("members").ok()).doesNotContain("/web2");
        assertThat(run("check", "disk").err()).contains("holds on 3 hosts");
        assertThat(run("check", "disk", "--min-hosts", "4").status()).isEqualTo(3);
    }

    @Test
    void anAgentThatIsCutOffKeepsItsListsAndReportsNobodyDead() throws Exception {
        startFleet();
        asker.install("unasked", "SELECT address FROM hosts");
        Path lists = directory.resolve("lists");
        Path events = directory.resolve("events");
        String log = "echo $ORRERY_EVENT $(cut -f1) >> " + events;
        Service.Running hooks = new MemberHooks("/", log, log, log, log).start(asker, Map.of());
        open.add(hooks::stop);
        DnsServer dns = DnsServer.start(asker, LOOPBACK, "orrery", name -> true);
        open.add(dns);
        Background render = inBackground("watch", "web", "--format=csv", "--exec=tail -n +2 | wc -l >> " + lists);
        Background every = inBackground("watch", "web", "--format=json", "--allow-partial");
        eventually(() -> lines(lists).equals(List.of("4")) && lines(events).size() == 1);
        assertThat(dig(dns, "web")).isEqualTo("NOERROR 4");
        run("check", "disk", "disk <= 90").ok();
        open.add(asker.coordinator().election("chief").stand(0, leadership -> {}));

        cluster.partition(asker, webs.get(0));
        eventually(() -> every.out().contains("\"failed\":3") && lines(events).size() == 2);
        eventually(() -> render.err().contains("the last answer stands"));
        assertThat(lines(lists)).containsExactly("4");
        assertThat(dig(dns, "web")).isEqualTo("NOERROR 4");
        assertThat(dig(dns, "unasked")).isEqualTo("SERVFAIL 0");
        assertThat(dig(dns, "unheard-of")).isEqualTo("SERVFAIL 0");
        assertThat(get("/readyz")).startsWith("503").contains("cut off");
        assertThat(get("/readyz?allow_partial=true")).startsWith("200");
        assertThat(get("/healthz")).startsWith("200");
        assertThat(get("/metrics")).contains("\norrery_cut_off 1");
        assertThat(Overview.status(asker, null).toJson()).contains("\"isolation\":\"this agent has lost most");
        assertThat(run("check", "disk").status()).isEqualTo(3);
        assertThat(run("get", "web").err()).contains("only 2 of 5 hosts could be asked");
        assertThat(run("leader", "chief").err()).contains("the rest of the fleet may have another leader");
        assertThat(run("tally", "unheard-of").err()).containsOnlyOnce("may be the one cut off");

        cluster.crash(webs.get(3));
        cluster.heal();
        eventually(() ->
                asker.connectivity() == Connectivity.CONNECTED && lines(events).size() == 3);
        eventually(() -> lines(lists).contains("3") && dig(dns, "web").equals("NOERROR 3"));
        assertThat(lines(lists)).containsOnly("4", "3");
        assertThat(lines(events)).containsExactly("join /lb /web1 /web2 /web3 /web4", "cut-off /lb", "fail /web4");
        assertThat(dig(dns, "unheard-of")).isEqualTo("NXDOMAIN 0");
        assertThat(get("/readyz")).startsWith("200");
    }

    @Test
    void anAnswerForAWholeZoneStillSaysThatTheAgentMayBeCutOff() {
        asker = cluster.start("/eu/lb");
        List.of("/us/a", "/us/b", "/us/c").forEach(cluster::start);
        asker.install("size", "SELECT count(*) FROM hosts");
        eventually(() -> asker.stats().hosts() == 4);
        serve();
        assertThat(run("get", "size", "--zone=/eu").err()).isEmpty();

        cluster.partition(asker);
        eventually(() -> asker.connectivity() == Connectivity.CUT_OFF);

        for (String zone : List.of("--zone=/eu", "--zone=/")) {
            assertThat(run("get", "size", zone).err()).containsOnlyOnce("may be the one cut off");
            assertThat(run("query", "SELECT count(*) FROM hosts", zone).err())
                    .containsOnlyOnce("may be the one cut off");
        }
    }

    @Test
    void anAgentThatRestartsAloneIsReadyButServesNoListAndItsDoctorSaysWhy() throws Exception {
        Network network = Network.onLoopback();
        String key = Agent.newKey();
        AgentBuilder settings =
                Agent.builder().name("/lb").key(key).network(network).dataDir(directory);
        Agent first = settings.start();
        List<Agent> others = IntStream.range(0, 2)
                .mapToObj(i -> Agent.builder()
                        .key(key)
                        .network(network)
                        .join(first.address())
                        .start())
                .toList();
        open.addAll(others);
        open.add(first);
        eventually(() -> first.stats().hosts() == 3);
        first.install("web", "SELECT address FROM hosts");
        first.close();
        others.forEach(network::crash);

        asker = settings.start();
        open.add(asker);
        serve();
        DnsServer dns = DnsServer.start(asker, LOOPBACK, "orrery", name -> true);
        open.add(dns);
        eventually(() -> asker.connectivity() == Connectivity.ALONE);
        assertThat(get("/readyz")).startsWith("200");
        assertThat(dig(dns, "web")).isEqualTo("SERVFAIL 0");
        assertThat(run("leader", "chief").err()).contains("may have another leader", "has no candidate");
        open.add(asker.coordinator().election("chief").stand(0, leadership -> {}));
        eventually(() -> run("leader", "chief").status() == 0);
        assertThat(run("leader", "chief").err()).contains("may have another leader", Connectivity.ALONE.explanation());
        assertThat(AgentInternals.diagnose(settings, asker))
                .contains(new Finding(Finding.Status.PROBLEM, "fleet", Connectivity.ALONE.explanation()));
    }

    @Test
    void aHostHasNoRowBeforeItsFactsAndItsCollectorsFirstValues() throws Exception {
        String key = Agent.newKey();
        Path keyFile = Files.writeString(directory.resolve("key"), key);
        Agent balancer = Agent.builder().key(key).start();
        open.add(balancer);
        balancer.install("web", "SELECT sys_address, sys_disk_bytes > 0, port FROM hosts WHERE role = 'web'");
        List<String> rows = new CopyOnWriteArrayList<>();
        balancer.watchPartial(
                "web",
                "/",
                answer -> answer.rows()
                        .forEach(row -> rows.add(String.join(
                                ",", row.stream().map(cell -> cell.display()).toList()))));

        Background web = Background.agent(
                directory.resolve("web"),
                "--name=/web",
                "--key-file=" + keyFile,
                "--join=" + balancer.address(),
                "--set=role=web",
                "--collect=port=sleep 0.5; echo 8080",
                "--collect=broken=exit 1");
        open.add(0, web::stop);
        eventually(() -> rows.contains("127.0.0.1,true,8080"));
        assertThat(rows).containsOnly("127.0.0.1,true,8080");
    }

    private void startFleet() {
        asker = cluster.start("/lb", builder -> builder.set("disk", 10));
        webs = IntStream.rangeClosed(1, 4)
                .mapToObj(i -> cluster.start(
                        "/web" + i, builder -> builder.set("disk", 10).set("address", "10.0.0." + i)))
                .toList();
        webs.forEach(web -> web.coordinator().handle("echo", call -> call.data()));
        asker.coordinator().handle("echo", call -> call.data());
        asker.install("web", "SELECT address FROM hosts WHERE address IS NOT NULL");
        eventually(() -> asker.get("web").rows().size() == webs.size());
        serve();
    }

    private void serve() {
        ApiServer api = new ApiServer(asker, LOOPBACK, TOKEN, () -> {});
        open.add(api);
        environment = Map.of("ORRERY_ADDR", "127.0.0.1:" + api.address().getPort(), "ORRERY_TOKEN", TOKEN);
    }

    private Run run(String... args) {
        return Run.with(environment, "", args);
    }

    /** It ends with the API, or at the latest when it is interrupted. */
    private Background inBackground(String... args) {
        Background command = new Background(environment, args);
        open.add(command::stop);
        return command;
    }

    /** The status, and then the body. */
    private String get(String path) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + environment.get("ORRERY_ADDR") + path))
                .version(HttpClient.Version.HTTP_1_1)
                .header("Authorization", "Bearer " + TOKEN)
                .build();
        HttpResponse<String> reply = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        return reply.statusCode() + " " + reply.body();
    }

    /** The response code, and how many addresses. */
    private static String dig(DnsServer dns, String query) throws IOException {
        Record question = Record.newRecord(Name.fromString(query + ".query.orrery."), Type.A, DClass.IN);
        Message reply = new SimpleResolver(dns.address().resolve()).send(Message.newQuery(question));
        return Rcode.string(reply.getRcode()) + " "
                + reply.getSection(Section.ANSWER).size();
    }

    private static List<String> lines(Path file) throws IOException {
        return Files.exists(file)
                ? Files.readAllLines(file, UTF_8).stream().map(String::strip).toList()
                : List.of();
    }

    private static void eventually(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(60)).until(condition);
    }
}
