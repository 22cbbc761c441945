package dev.orrery.cli;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Choices;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Parameters;

@Command(
        description = "Print a script that completes orrery's commands and options in a shell.",
        footer = {"%nFor bash or zsh: source <(orrery completion bash)", "For fish: orrery completion fish | source"})
final class CompletionCommand extends Subcommand {
    private enum Shell {
        BASH,
        ZSH,
        FISH
    }

    @Parameters(paramLabel = "SHELL", description = "bash, zsh or fish.")
    private String shell = "";

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        boolean fish = Choices.of("the shell", shell, Shell.BASH) == Shell.FISH;
        CommandLine whole = Main.whole();
        // The one script serves bash and zsh.
        terminal.print(fish ? "complete -c orrery -f\n" + fish(whole, List.of()) : AutoComplete.bash("orrery", whole));
        return ExitStatus.DONE;
    }

    private static String fish(CommandLine command, List<String> path) {
        String here = path.isEmpty()
                ? "__fish_use_subcommand"
                : path.stream()
                        .map(word -> "__fish_seen_subcommand_from " + word)
                        .collect(Collectors.joining("; and "));
        Map<String, CommandLine> children = command.getSubcommands();
        if (!path.isEmpty()) {
            // `elect` is both a command and a subcommand of `sim`, so check the first word's position too.
            here = "test (commandline -opc)[2..2] = " + path.get(0) + " 2>/dev/null; and " + here
                    + (children.isEmpty()
                            ? ""
                            : "; and not __fish_seen_subcommand_from " + String.join(" ", children.keySet()));
        }
        String complete = "complete -c orrery -n " + quote(here);
        StringBuilder script = new StringBuilder();
        for (OptionSpec option : command.getCommandSpec().options()) {
            script.append(complete + " -l " + option.longestName().substring(2) + values(option)
                    + summary(option.description()));
        }
        if (command.getCommandSpec().positionalParameters().stream().anyMatch(CompletionCommand::takesFile)) {
            script.append(complete + " -F\n");
        }
        children.forEach((name, child) -> script.append(complete + " -a " + name
                        + summary(child.getCommandSpec().usageMessage().description()))
                .append(fish(
                        child, Stream.concat(path.stream(), Stream.of(name)).toList())));
        return script.toString();
    }

    private static String values(OptionSpec option) {
        if (option.arity().max() == 0) {
            return "";
        }
        Iterable<String> choices = option.completionCandidates();
        if (choices != null) {
            return " -x -a " + quote(String.join(" ", choices).toLowerCase(Locale.ROOT));
        }
        return takesFile(option) ? " -r -F" : " -x";
    }

    private static boolean takesFile(ArgSpec argument) {
        return argument.type() == Path.class || argument.paramLabel().contains("FILE");
    }

    private static String summary(String[] description) {
        return (description.length == 0 ? "" : " -d " + quote(description[0].replaceFirst("( \\(|\\. |\\.$).*", "")))
                + "\n";
    }

    private static String quote(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }
}
