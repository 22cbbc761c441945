package dev.orrery.daemon.services;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.api.Call;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Inputs;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;

/** Answers calls by running a command, with what the caller sent on its standard input. */
public record ShellHandler(String name, String command) implements Service {
    /** From {@code NAME=COMMAND}. */
    public static ShellHandler parse(String option) {
        String[] parts = option.split("=", 2);
        if (parts.length < 2 || parts[1].isBlank()) {
            throw new OrreryException(BAD_INPUT, "--handler '" + option + "' is not NAME=COMMAND");
        }
        return new ShellHandler(Inputs.name(parts[0].strip(), "a handler"), parts[1]);
    }

    @Override
    public Running start(Agent agent, Map<String, String> variables) {
        ShellCommand shell = new ShellCommand(command, variables);
        return agent.coordinator().handle(name, call -> answer(shell, call))::close;
    }

    /**
     * Runs the command and drops one trailing line end, as a shell's {@code $(...)} would. An oversized reply is left
     * as it is, so that it is still refused.
     */
    private static byte[] answer(ShellCommand shell, Call call) throws IOException, InterruptedException {
        byte[] reply =
                shell.with("ORRERY_CALLER", call.caller()).capture(call.data(), call.timeout(), Inputs.MAX_DATA_BYTES);
        boolean ends = reply.length > 0 && reply.length <= Inputs.MAX_DATA_BYTES && reply[reply.length - 1] == '\n';
        return ends ? Arrays.copyOf(reply, reply.length - 1) : reply;
    }
}
