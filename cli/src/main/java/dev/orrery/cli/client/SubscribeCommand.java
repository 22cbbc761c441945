package dev.orrery.cli.client;

import dev.orrery.base.Inputs;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print a topic's messages, one a line, from now on.",
            "As text, control characters are spelt out and binary data is in Base64; --format json gives each exactly, with its publisher. Lost messages are reported on standard error."
        })
public final class SubscribeCommand extends ClientCommand {
    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String topic = "";

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many messages.")
    private long count = Long.MAX_VALUE;

    @Mixin
    private LineFormat format = new LineFormat();

    @Override
    int run(Terminal terminal) {
        Inputs.within(count, 1, Long.MAX_VALUE, "--count");
        return Events.follow(agent(), PublishCommand.path(topic), null, terminal, (event, json) -> {
            ReplyFields fields = new ReplyFields(json);
            switch (event) {
                case "subscribed" -> terminal.say("Subscribed to " + topic);
                case "lost" ->
                    terminal.say("warning: lost " + fields.text("lost") + " messages from " + fields.text("publisher"));
                default -> {
                    terminal.print(
                            format.line(json, fields.text(fields.get("data").isNull() ? "data_base64" : "data")));
                    count--;
                }
            }
            return count > 0;
        });
    }
}
