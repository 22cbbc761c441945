package dev.orrery.cli;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.client.BarrierCommand;
import dev.orrery.cli.client.CaCommand;
import dev.orrery.cli.client.CallCommand;
import dev.orrery.cli.client.CheckCommand;
import dev.orrery.cli.client.ElectCommand;
import dev.orrery.cli.client.ExplainCommand;
import dev.orrery.cli.client.ForgetCommand;
import dev.orrery.cli.client.GetCommand;
import dev.orrery.cli.client.InstallCommand;
import dev.orrery.cli.client.KeysCommand;
import dev.orrery.cli.client.LeaderCommand;
import dev.orrery.cli.client.LeaveCommand;
import dev.orrery.cli.client.LocateCommand;
import dev.orrery.cli.client.LockCommand;
import dev.orrery.cli.client.LocksCommand;
import dev.orrery.cli.client.LsCommand;
import dev.orrery.cli.client.MembersCommand;
import dev.orrery.cli.client.NeighborsCommand;
import dev.orrery.cli.client.PlaceCommand;
import dev.orrery.cli.client.PublishCommand;
import dev.orrery.cli.client.QueriesCommand;
import dev.orrery.cli.client.QueryCommand;
import dev.orrery.cli.client.ReloadCommand;
import dev.orrery.cli.client.SetCommand;
import dev.orrery.cli.client.SubscribeCommand;
import dev.orrery.cli.client.TallyCommand;
import dev.orrery.cli.client.UiCommand;
import dev.orrery.cli.client.UninstallCommand;
import dev.orrery.cli.client.UnsetCommand;
import dev.orrery.cli.client.VoteCommand;
import dev.orrery.cli.client.VotersCommand;
import dev.orrery.cli.client.WatchCommand;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.daemon.AgentCommand;
import dev.orrery.cli.daemon.DoctorCommand;
import dev.orrery.cli.daemon.KeygenCommand;
import dev.orrery.cli.daemon.TokenCommand;
import dev.orrery.cli.daemon.ValidateCommand;
import dev.orrery.cli.demo.DemoCommand;
import dev.orrery.cli.output.Terminal;
import dev.orrery.cli.sim.SimCommand;
import dev.orrery.daemon.text.Spelling;
import dev.orrery.server.runtime.Release;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code orrery} command. */
@Command(
        name = "orrery",
        description = "Answers SQL questions about a whole fleet of machines, with no servers.",
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "%nStart with `orrery demo`. `orrery COMMAND --help` explains a command.",
            "Exit status: 0 done; 1 failed; 2 bad usage or input; 3 an answer that lacks hosts."
        })
public final class Main extends Subcommand {
    private static final List<String> COMMANDS = List.of(
            "demo",
            "keygen",
            "keys",
            "ca",
            "token",
            "agent",
            "validate",
            "reload",
            "doctor",
            "set",
            "unset",
            "query",
            "explain",
            "install",
            "uninstall",
            "queries",
            "get",
            "watch",
            "ui",
            "members",
            "ls",
            "leave",
            "forget",
            "neighbors",
            "elect",
            "leader",
            "vote",
            "tally",
            "barrier",
            "publish",
            "subscribe",
            "locate",
            "place",
            "call",
            "check",
            "lock",
            "locks",
            "voters",
            "sim",
            "completion");
    private static final int HELP_WIDTH = 100;

    @Option(
            names = {"-V", "--version"},
            description = "Print the version.")
    private boolean version;

    public static void main(String[] args) {
        // Keeps picocli from loading converters that no command uses.
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        System.exit(run(Terminal.system(), System.getenv(), args));
    }

    /** Runs a command line, and returns its exit status. */
    public static int run(Terminal terminal, Map<String, String> environment, String... args) {
        // Reading a command's annotations is slow, so only the named command is built, unless all must be listed.
        boolean direct = args.length > 0 && COMMANDS.contains(args[0]);
        CommandLine line = direct ? new CommandLine(create(args[0])).setCommandName("orrery " + args[0]) : whole();
        line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(HELP_WIDTH)
                .setUsageHelpLongOptionsMaxWidth(30)
                .setOut(terminal.helpWriter());
        try {
            ParseResult parsed = line.parseArgs(direct ? Arrays.copyOfRange(args, 1, args.length) : args);
            if (CommandLine.printHelpIfRequested(parsed)) {
                return terminal.isBroken() ? ExitStatus.FAILED : ExitStatus.DONE;
            }
            List<CommandLine> path = parsed.asCommandLineList();
            Subcommand command = path.get(path.size() - 1).getCommand();
            int status = command.run(terminal, environment);
            return terminal.isBroken() ? ExitStatus.FAILED : status;
        } catch (ParameterException e) {
            terminal.error(explain(e));
            return ExitStatus.BAD_INPUT;
        } catch (OrreryException e) {
            terminal.error(String.valueOf(e.getMessage()));
            return e.kind() == OrreryException.Kind.BAD_INPUT ? ExitStatus.BAD_INPUT : ExitStatus.FAILED;
        }
    }

    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        if (version) {
            terminal.print("orrery " + Release.current() + "\n");
            return ExitStatus.DONE;
        }
        whole().setUsageHelpWidth(HELP_WIDTH).getUsageMessage().lines().forEach(terminal::say);
        return ExitStatus.BAD_INPUT;
    }

    private static Subcommand create(String name) {
        return switch (name) {
            case "demo" -> new DemoCommand();
            case "keygen" -> new KeygenCommand();
            case "keys" -> new KeysCommand();
            case "ca" -> new CaCommand();
            case "token" -> new TokenCommand();
            case "agent" -> new AgentCommand();
            case "validate" -> new ValidateCommand();
            case "doctor" -> new DoctorCommand();
            case "reload" -> new ReloadCommand();
            case "completion" -> new CompletionCommand();
            case "set" -> new SetCommand();
            case "unset" -> new UnsetCommand();
            case "query" -> new QueryCommand();
            case "explain" -> new ExplainCommand();
            case "install" -> new InstallCommand();
            case "uninstall" -> new UninstallCommand();
            case "queries" -> new QueriesCommand();
            case "get" -> new GetCommand();
            case "watch" -> new WatchCommand();
            case "ui" -> new UiCommand();
            case "members" -> new MembersCommand();
            case "ls" -> new LsCommand();
            case "leave" -> new LeaveCommand();
            case "forget" -> new ForgetCommand();
            case "neighbors" -> new NeighborsCommand();
            case "elect" -> new ElectCommand();
            case "leader" -> new LeaderCommand();
            case "vote" -> new VoteCommand();
            case "tally" -> new TallyCommand();
            case "barrier" -> new BarrierCommand();
            case "publish" -> new PublishCommand();
            case "subscribe" -> new SubscribeCommand();
            case "locate" -> new LocateCommand();
            case "place" -> new PlaceCommand();
            case "call" -> new CallCommand();
            case "check" -> new CheckCommand();
            case "lock" -> new LockCommand();
            case "locks" -> new LocksCommand();
            case "voters" -> new VotersCommand();
            case "sim" -> new SimCommand();
            default -> throw new IllegalArgumentException(name);
        };
    }

    static CommandLine whole() {
        CommandLine root = new CommandLine(new Main());
        COMMANDS.forEach(name -> root.addSubcommand(name, create(name)));
        return root.addSubcommand(new HelpCommand());
    }

    private static String explain(ParameterException error) {
        CommandLine line = error.getCommandLine();
        String message = String.valueOf(error.getMessage());
        if (error instanceof UnmatchedArgumentException unmatched) {
            String first = unmatched.getUnmatched().get(0);
            if (unmatched.isUnknownOption()) {
                message = "unknown option '" + first + "'"
                        + Spelling.hint(
                                first, line.getCommandSpec().optionsMap().keySet());
            } else if (!line.getSubcommands().isEmpty()) {
                message = "unknown command '" + first + "'"
                        + Spelling.hint(first, line.getSubcommands().keySet());
            } else {
                message = "unexpected argument '" + first + "'; put quotes around SQL and values that have spaces";
            }
        }
        return message + " (see `" + line.getCommandSpec().qualifiedName() + " --help`)";
    }
}
