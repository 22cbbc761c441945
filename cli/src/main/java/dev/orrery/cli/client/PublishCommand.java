package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Inputs;
import dev.orrery.base.Names;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.server.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Send a message to a topic's subscribers, and print how many hosts got it.",
            "Exit with 3 if some may not have, as when a host has failed. Messages are not stored."
        },
        footer = "%nExample: orrery publish cache flush --where \"role = 'web'\"")
public final class PublishCommand extends PrintingCommand {
    private static final int MAX_BATCH_CHARS = 1 << 20;
    private static final int LINE_OVERHEAD_CHARS = 32;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The topic's name.")
    private String topic = "";

    @Parameters(index = "1", paramLabel = "DATA", arity = "0..1", description = Payload.HELP)
    private @Nullable String data;

    @Option(names = "--lines", description = "In place of DATA, send each line of standard input as a message.")
    private boolean lines;

    @Option(names = "--where", paramLabel = "SQL", description = "Only to the hosts where this condition holds.")
    private String where = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Mixin
    private PartialOption partial = new PartialOption();

    @Override
    int run(Terminal terminal) {
        if (lines == (data != null)) {
            throw new OrreryException(BAD_INPUT, "give either DATA or --lines (see `orrery publish --help`)");
        }
        AgentClient agent = agent();
        ReplyFields receipt = data == null
                ? sendLines(agent, terminal)
                : send(agent, Map.of("data_base64", Payload.base64(data, terminal)));
        Map<String, Value> shown = new TreeMap<>();
        List.of("delivered", "receivers", "missing", "failed").forEach(field -> shown.put(field, receipt.get(field)));
        terminal.print(new ReplyFields(shown).render(format, "delivered"));
        Coverage coverage = receipt.coverage();
        if (coverage.failed() > 0) {
            terminal.say(coverage.failed() + " of the hosts have failed: see `orrery members --status failed`");
        }
        if (!coverage.missing().isEmpty()) {
            terminal.say("may not have got it: " + Names.few(coverage.missing(), Listing.MAX_NAMES_SHOWN));
        }

        return partial.ofEveryHost(coverage, "some subscribers may not have got it", terminal);
    }

    /**
     * Sends a batch whenever no more input is ready, so that a slow source is not delayed. Receipts are collected only
     * at the end, since a dead subscriber would delay each one.
     */
    private ReplyFields sendLines(AgentClient agent, Terminal terminal) {
        String stream = Long.toHexString(ThreadLocalRandom.current().nextLong());
        long sent = 0;
        BufferedReader input = new BufferedReader(new InputStreamReader(terminal.in(), UTF_8.newDecoder()));
        List<String> batch = new ArrayList<>();
        int chars = 0;
        try {
            for (String line = readLine(input); line != null; line = readLine(input)) {
                batch.add(line);
                sent++;
                chars += line.length() + LINE_OVERHEAD_CHARS;
                if (chars > MAX_BATCH_CHARS || !input.ready()) {
                    send(agent, Map.of("messages", batch, "stream", stream));
                    batch.clear();
                    chars = 0;
                }
            }
        } catch (IOException e) {
            throw Payload.unreadable(e);
        }
        if (!batch.isEmpty()) {
            send(agent, Map.of("messages", batch, "stream", stream));
        }
        if (sent == 0) {
            return new ReplyFields(
                    Json.object("delivered", 0, "receivers", List.of(), "missing", List.of(), "failed", 0)
                            .fields());
        }
        ReplyFields receipt = send(agent, Map.of("stream", stream));
        if (!receipt.get("messages").equals(Value.of(sent))) {
            throw new OrreryException(
                    UNAVAILABLE,
                    "the agent has receipts for only " + receipt.text("messages") + " of " + sent + " lines");
        }
        return receipt;
    }

    /** Unlike {@link BufferedReader#readLine}, this stops reading at a message's size limit. */
    private static @Nullable String readLine(BufferedReader input) throws IOException {
        StringBuilder line = new StringBuilder();
        int next = input.read();
        for (; next >= 0 && next != '\n' && line.length() <= Inputs.MAX_DATA_BYTES; next = input.read()) {
            line.append((char) next);
        }
        boolean crlf = next == '\n' && !line.isEmpty() && line.charAt(line.length() - 1) == '\r';
        return next < 0 && line.isEmpty() ? null : line.substring(0, line.length() - (crlf ? 1 : 0));
    }

    private ReplyFields send(AgentClient agent, Map<String, ?> content) {
        Map<String, Object> body = new HashMap<>(content);
        body.putAll(Map.of("where", where, "zone", zone));
        return new ReplyFields(agent.call("POST", path(topic), body));
    }

    static String path(String topic) {
        return "/v1/topics/" + Inputs.name(topic, "a topic");
    }
}
