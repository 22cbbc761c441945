package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.agent.Authority;
import dev.orrery.agent.IssuedCertificate;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.base.Names;
import dev.orrery.cli.command.CommandGroup;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.SafeText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Issue and revoke the certificates that bind each host to its name and role.",
            "Where agents run with --identity, the cluster key alone lets nobody in, and only admins install queries or change keys."
        },
        footer = {
            "%nExample:",
            "  orrery ca init",
            "  orrery ca issue /ops/console --admin",
            "  orrery ca issue /eu/web1 /eu/web2",
            "  orrery agent --identity eu/web1.pem --key-file cluster.key --join 10.0.0.5"
        },
        subcommands = {
            CaCommand.Init.class,
            CaCommand.Issue.class,
            CaCommand.Show.class,
            CaCommand.Revoke.class,
            CaCommand.Revoked.class
        })
public final class CaCommand extends CommandGroup {
    private static final String FILE_NAME = "authority.pem";

    static final class AuthorityFile {
        @Option(
                names = "--authority",
                paramLabel = "FILE",
                description = "The authority's file (default: " + FILE_NAME + ").")
        Path path = Path.of(FILE_NAME);

        Authority open() {
            if (Files.notExists(path)) {
                throw new OrreryException(
                        BAD_INPUT,
                        "there is no authority at " + path + "; give --authority, or make one with `orrery ca init`");
            }
            return Authority.open(path);
        }
    }

    @Command(name = "init", description = "Make the authority of a new fleet.")
    static final class Init extends Subcommand {
        @Mixin
        private AuthorityFile authority = new AuthorityFile();

        @Override
        public int run(Terminal terminal, Map<String, String> environment) {
            Authority.create(authority.path);
            terminal.say("Made " + authority.path + ". Whoever has it can be any host, so keep it off them.");
            terminal.say("Next: orrery ca issue NAME --admin");
            return ExitStatus.DONE;
        }
    }

    @Command(
            name = "issue",
            description = {
                "Make a key and a certificate for each name, and print where they are.",
                "/eu/web1 goes in eu/web1.pem, beside the authority, and a delegate for /eu in eu/" + FILE_NAME + "."
            })
    static final class Issue extends Subcommand {
        @Parameters(paramLabel = "NAME", arity = "1..*", description = "A host's name; with --delegate, a zone's.")
        private List<String> names = new ArrayList<>();

        @Option(names = "--admin", description = "The host may also install queries and change keys.")
        private boolean admin;

        @Option(
                names = "--delegate",
                description = "Make an authority for the zone, which can issue and revoke within it.")
        private boolean delegate;

        @Option(
                names = "--out",
                paramLabel = "FILE",
                description = "Where to put it, if there is one name; - prints it.")
        private @Nullable Path out;

        @Mixin
        private AuthorityFile authority = new AuthorityFile();

        @Override
        public int run(Terminal terminal, Map<String, String> environment) {
            if (admin && delegate) {
                throw new OrreryException(BAD_INPUT, "give --admin or --delegate, not both");
            }
            if (out != null && names.size() > 1) {
                throw new OrreryException(BAD_INPUT, "--out takes one identity; leave it out to issue several");
            }
            Role role = delegate ? Role.AUTHORITY : admin ? Role.ADMIN : Role.HOST;
            Authority issuer = authority.open();
            for (String name :
                    names.stream().map(delegate ? Names::zone : Names::host).toList()) {
                Path file = out != null ? out : fileFor(name);
                if (file.toString().equals("-")) {
                    terminal.print(issuer.issue(name, role));
                } else {
                    issuer.issue(name, role, file);
                    terminal.print(SafeText.line(file.toString()) + "\n");
                }
            }
            return ExitStatus.DONE;
        }

        private Path fileFor(String name) {
            return authority.path.resolveSibling(
                    (delegate ? Names.child(name, FILE_NAME) : name + ".pem").substring(1));
        }
    }

    @Command(name = "list", description = "List the certificates that the authority has issued.")
    static final class Show extends Subcommand {
        @Mixin
        private AuthorityFile authority = new AuthorityFile();

        @Option(names = "--format", paramLabel = "FORMAT", description = "table (the default), json or csv.")
        private Format format = Format.TABLE;

        @Override
        public int run(Terminal terminal, Map<String, String> environment) {
            List<List<String>> rows = authority.open().certificates().stream()
                    .map(issued -> List.of(issued.name(), issued.role().toString(), issued.fingerprint()))
                    .toList();
            terminal.print(format.render(Listing.of(List.of("name", "role", "certificate"), rows)));
            return ExitStatus.DONE;
        }
    }

    @Command(
            name = "revoke",
            description = {
                "Shut a host out of the cluster, through any other agent of it.",
                "It revokes every certificate that was issued for the name; a zone's takes with it all that it issued. Queries and keys that the host has installed stay."
            })
    static final class Revoke extends ClientCommand {
        @Parameters(paramLabel = "NAME", description = "A host's name, or a delegate's zone.")
        private String name = "";

        @Option(names = "--keep-newest", description = "Spare the certificate that was issued last.")
        private boolean keepNewest;

        @Option(
                names = "--issued",
                paramLabel = "FILE",
                description = "Look in this identity or delegate's record, and not in the authority's own record.")
        private @Nullable Path issued;

        @Mixin
        private AuthorityFile authority = new AuthorityFile();

        @Override
        int run(Terminal terminal) {
            Authority issuer = authority.open();
            String subject = Names.zone(name);
            List<IssuedCertificate> found = (issued == null ? issuer.certificates() : issuer.certificatesIn(issued))
                    .stream()
                            .filter(certificate -> certificate.name().equals(subject))
                            .toList();
            int count = found.size() - (keepNewest ? 1 : 0);
            if (count <= 0) {
                throw new OrreryException(
                        NOT_FOUND,
                        "this authority has no " + (found.isEmpty() ? "" : "older ") + "certificate on record for "
                                + subject
                                + "; `orrery ca list` shows those it has, and --issued looks in a delegate's record");
            }
            AgentClient agent = agent();
            for (IssuedCertificate certificate : found.subList(0, count)) {
                List<String> upheld = new ReplyFields(
                                agent.call("GET", "/v1/certificates/" + certificate.fingerprint() + "/signed"))
                        .texts("entries");
                agent.call("POST", "/v1/revocations", Map.of("revocation", issuer.revocation(certificate, upheld)));
                terminal.say("Revoked " + certificate.fingerprint() + ", of the " + certificate + ".");
            }
            terminal.say("It has the cluster key too: change that with `orrery keys`.");
            return ExitStatus.DONE;
        }
    }

    @Command(name = "revoked", description = "List the certificates that the agent knows to be revoked.")
    static final class Revoked extends PrintingCommand {
        @Override
        int run(Terminal terminal) {
            print(agent().call("GET", "/v1/revocations"), terminal);
            return ExitStatus.DONE;
        }
    }
}
