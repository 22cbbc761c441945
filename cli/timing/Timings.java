import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Subscription;
import dev.orrery.agent.net.HostPort;
import dev.orrery.cli.hosts.HostsFile;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Result;
import dev.orrery.protocol.Answer;
import dev.orrery.server.AnswerJson;
import dev.orrery.server.ApiServer;
import dev.orrery.sql.Value;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Times the Java API, watchers and the readers and writers, on two agents in this JVM. `run` starts it. */
public class Timings {
    interface Step {
        void run() throws Exception;
    }

    static long counter;
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        Path scratch = Files.createTempDirectory("orrery");
        String key = Agent.newKey();
        InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (Agent agent = Agent.builder().name("/a").key(key).dataDir(scratch).start();
                Agent peer = Agent.builder().name("/b").key(key).join(agent.address()).start();
                ApiServer server = new ApiServer(agent, anyPort, "token", () -> {})) {
            peer.install("q", "SELECT max(v) FROM hosts");
            time("query", 1, () -> sink = agent.query("SELECT count(*), max(v) FROM hosts"));
            time("store", 1, () -> agent.store(Map.of("s", counter++)));
            for (int watchers : new int[] {1, 1000}) {
                listeners(agent, watchers);
                streams(agent, server, watchers);
            }
            getAndSet(agent, "1 standing query");
            for (int i = 1; i < 256; i++) {
                agent.install("q" + i, "SELECT sum(v) + " + i + " FROM hosts");
            }
            getAndSet(agent, "256 standing queries");
            agent.store(Map.of("blob", "x".repeat(1 << 20)));
            time("store beside 1 MiB", 1, () -> agent.store(Map.of("s", counter++)));
            for (int rows : new int[] {10, 10_000}) {
                tables(rows, scratch.resolve("hosts.csv"));
            }
        }
        try (Stream<Path> files = Files.walk(scratch)) {
            files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
        }
    }

    static void getAndSet(Agent agent, String label) throws Exception {
        time("get, " + label, 10_000, () -> sink = agent.get("q"));
        time("set, " + label, 100_000, () -> agent.set("v", counter++));
        time("set then get, " + label, 1, () -> {
            agent.set("v", counter++);
            sink = agent.get("q");
        });
    }

    static void listeners(Agent agent, int count) throws Exception {
        Semaphore calls = new Semaphore(0);
        List<Subscription> all = Stream.generate(() -> agent.watch("q", answer -> calls.release()))
                .limit(count)
                .toList();
        calls.acquire(count);
        time("set to the last of " + count + " listeners", 1, () -> {
            agent.set("v", ++counter);
            calls.acquire(count);
        });
        all.forEach(Subscription::close);
    }

    static void streams(Agent agent, ApiServer server, int count) throws Exception {
        List<BufferedReader> readers = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Socket socket = new Socket(server.address().getAddress(), server.address().getPort());
            String request = "GET /v1/queries/q/watch HTTP/1.1\r\nHost: " + HostPort.of(server.address())
                    + "\r\nAuthorization: Bearer token\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(UTF_8));
            readers.add(new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)));
        }
        time("set to the last of " + count + " HTTP watchers", 1, () -> {
            agent.set("v", ++counter);
            String expected = "[[" + counter + "]]";
            for (BufferedReader reader : readers) {
                String line;
                do {
                    line = reader.readLine();
                } while (!line.contains(expected));
            }
        });
        for (BufferedReader reader : readers) {
            reader.close();
        }
    }

    static void tables(int count, Path file) throws Exception {
        List<List<Value>> rows = IntStream.range(0, count)
                .mapToObj(i -> List.of(Value.of("/eu/host" + i), Value.of("role" + i % 7), Value.of(i / 100.0)))
                .toList();
        Answer answer = new Answer("/", List.of("name", "role", "load"), rows, count, List.of(), 0, 0, List.of());
        time("encode " + count + " rows", 1, () -> sink = AnswerJson.of(answer));
        String json = AnswerJson.of(answer);
        time("print " + count + " rows as a table", 1, () -> sink = Format.TABLE.render(new Result(json)));
        Files.writeString(file, Format.CSV.render(new Result(json)));
        time("read " + count + " hosts", 1, () -> sink = HostsFile.read(file, System.err::println));
    }

    /** Runs batches for three seconds, and reports the median of the later half. */
    static void time(String label, int batch, Step step) throws Exception {
        List<Double> micros = new ArrayList<>();
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) {
            long start = System.nanoTime();
            for (int i = 0; i < batch; i++) {
                step.run();
            }
            micros.add((System.nanoTime() - start) / 1000.0 / batch);
        }
        List<Double> warm = micros.stream().skip(micros.size() / 2).sorted().toList();
        System.out.printf("%s: %.2f us%n", label, warm.get(warm.size() / 2));
    }
}
