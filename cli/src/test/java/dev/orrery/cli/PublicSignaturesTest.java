package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PublicSignaturesTest {
    private static final Pattern OURS = Pattern.compile("dev\\.orrery(\\.[a-z]\\w*)+");
    private static final Pattern EXPORT_TO_ALL = Pattern.compile("exports ([\\w.]+);");
    private static final Set<String> EXPORTED = Set.of(
            "dev.orrery.agent",
            "dev.orrery.api",
            "dev.orrery.fields",
            "dev.orrery.sim.cluster",
            "dev.orrery.sim.elect",
            "dev.orrery.sim.rounds",
            "dev.orrery.sim.topology");

    /** These two run the protocol's own nodes, and give a script of faults access to them. */
    private static final Pattern SIMULATED_CLUSTER =
            Pattern.compile("\\.Simulated(Host|Cluster(\\$Listener)?)\\.\\w+\\(");

    @Test
    void onlyThePackagesForUsersAreExportedToAll() throws IOException {
        List<String> exported = new ArrayList<>();
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            for (Path descriptor : modules.map(module -> module.resolve("src/main/java/module-info.java"))
                    .filter(Files::exists)
                    .toList()) {
                EXPORT_TO_ALL
                        .matcher(Files.readString(descriptor))
                        .results()
                        .forEach(match -> exported.add(match.group(1)));
            }
        }

        assertThat(exported).containsExactlyInAnyOrderElementsOf(EXPORTED);
    }

    @Test
    void noInternalTypeShowsInAPublicSignatureOutsideTheSimulatedCluster() throws IOException, ClassNotFoundException {
        List<String> signatures = new ArrayList<>();
        for (String exported : EXPORTED) {
            String module = exported.split("\\.", -1)[2];
            try (Stream<Path> files = Files.list(Path.of("..", module, "src/main/java", exported.replace('.', '/')))) {
                for (Path file : files.toList()) {
                    String name = file.getFileName().toString();
                    if (name.matches("[A-Z]\\w*\\.java")) {
                        collect(Class.forName(exported + "." + name.replace(".java", "")), signatures);
                    }
                }
            }
        }

        assertThat(signatures)
                .isNotEmpty()
                .filteredOn(signature ->
                        OURS.matcher(signature).results().anyMatch(type -> !EXPORTED.contains(type.group())))
                .allMatch(signature -> SIMULATED_CLUSTER.matcher(signature).find());
    }

    private static void collect(Class<?> type, List<String> signatures) {
        if (Modifier.isPublic(type.getModifiers())) {
            signatures.add(
                    type + " extends " + type.getGenericSuperclass() + Arrays.toString(type.getGenericInterfaces()));
            Arrays.stream(type.getMethods()).forEach(method -> signatures.add(method.toGenericString()));
            Arrays.stream(type.getConstructors()).forEach(constructor -> signatures.add(constructor.toGenericString()));
            Arrays.stream(type.getFields()).forEach(field -> signatures.add(field.toGenericString()));
            Arrays.stream(type.getDeclaredClasses()).forEach(nested -> collect(nested, signatures));
        }
    }
}
