package dev.orrery.agent;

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
    private static final Set<String> EXPORTED = Set.of("dev.orrery.agent", "dev.orrery.api", "dev.orrery.fields");

    @Test
    void noInternalTypeShowsInAPublicSignature() throws IOException, ClassNotFoundException {
        List<String> signatures = new ArrayList<>();
        for (String module : List.of("agent", "api", "fields")) {
            try (Stream<Path> files = Files.list(Path.of("..", module, "src/main/java/dev/orrery", module))) {
                for (Path file : files.toList()) {
                    String name = file.getFileName().toString();
                    if (name.matches("[A-Z]\\w*\\.java")) {
                        collect(Class.forName("dev.orrery." + module + "." + name.replace(".java", "")), signatures);
                    }
                }
            }
        }

        assertThat(signatures)
                .isNotEmpty()
                .filteredOn(signature ->
                        OURS.matcher(signature).results().anyMatch(type -> !EXPORTED.contains(type.group())))
                .isEmpty();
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
