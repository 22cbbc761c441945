package dev.orrery.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.ArchRule;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Each module uses only those before it, and the first few can be replayed from a seed. */
class ArchitectureTest {
    private static final List<String> ORDER = List.of(
            "api",
            "base",
            "sql",
            "fields",
            "protocol",
            "coordination",
            "agent",
            "sim",
            "server",
            "daemon",
            "cli",
            "bench");
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.orrery");

    private static final Pattern IMPURE_TYPE = Pattern.compile(String.join(
            "|",
            "java\\.io\\.(File.*|RandomAccessFile|Console)",
            "java\\.nio\\.(file|channels)\\..*",
            "java\\.net\\.(?!(Inet[46]?Address|InetSocketAddress|SocketAddress|UnknownHostException)$).*",
            "java\\.lang\\.(Thread|ThreadGroup|Process.*|Runtime)",
            "java\\.util\\.(Timer|Date|Calendar|logging\\..*)",
            "java\\.util\\.concurrent\\.(.*Executor.*|ForkJoin.*|ThreadLocalRandom|locks\\.LockSupport)",
            "java\\.security\\.SecureRandom",
            "org\\.slf4j\\..*"));
    private static final Pattern IMPURE_MEMBER = Pattern.compile(String.join(
            "|",
            "java\\.lang\\.System\\.(nanoTime|currentTimeMillis|getenv|getProperty|getLogger|exit|in|out|err).*",
            "java\\.time\\.(Clock|InstantSource)\\.(system|tick).*",
            "java\\.time\\.\\w+\\.now\\(.*",
            "java\\.net\\.Inet\\w*Address\\.(getByName|getAllByName|getLocalHost|get(Canonical)?HostName|isReachable).*",
            "java\\.net\\.InetSocketAddress\\.<init>\\(java\\.lang\\.String.*",
            "java\\.util\\.concurrent\\.CompletableFuture\\.(\\w+Async|\\w+Timeout|get|join)\\(.*",
            "java\\.util\\.[\\w.]+\\.parallel\\w*\\(.*",
            "java\\.util\\.(Splittable)?Random\\.<init>\\(\\)",
            "java\\.util\\.Collections\\.shuffle\\(java\\.util\\.List\\)",
            "java\\.lang\\.Math\\.random\\(\\)",
            "java\\.util\\.UUID\\.randomUUID\\(\\)"));

    @Test
    void noPackageUsesOneThatUsesIt() {
        slices().matching("dev.orrery.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void noTwoTopLevelClassesShareAName() {
        assertThat(PRODUCT.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.endsWith("-info")))
                .contains("Agent", "Main")
                .doesNotHaveDuplicates();
    }

    @Test
    void aModuleUsesOnlyThoseBeforeIt() {
        for (int i = 0; i < ORDER.size() - 1; i++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(ORDER.subList(0, i + 1)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(ORDER.subList(i + 1, ORDER.size())))
                    .check(PRODUCT);
        }
        noClasses().should().resideOutsideOfPackages(packages(ORDER)).check(PRODUCT);
    }

    @Test
    void theCoreHasNoIoClockThreadOrUnseededRandomness() {
        purity(ORDER.subList(0, ORDER.indexOf("agent"))).check(PRODUCT);
    }

    @Test
    void thatRuleNoticesWhatTheAgentDoes() {
        assertThat(purity(List.of("agent")).evaluate(PRODUCT).getFailureReport().toString())
                .contains("System.nanoTime", "DatagramChannel", "java.lang.Thread", "getAllByName", "nio.file.Files");
    }

    private static ArchRule purity(List<String> modules) {
        return noClasses()
                .that()
                .resideInAnyPackage(packages(modules))
                .should()
                .dependOnClassesThat(DescribedPredicate.describe(
                        "do I/O, tell the time or run threads",
                        (JavaClass type) -> IMPURE_TYPE.matcher(type.getName()).matches()))
                .orShould()
                .accessTargetWhere(DescribedPredicate.describe(
                        "the target depends on the world outside",
                        (JavaAccess<?> access) -> IMPURE_MEMBER
                                .matcher(access.getTarget().getFullName())
                                .matches()));
    }

    private static String[] packages(List<String> modules) {
        return modules.stream().map(module -> "dev.orrery." + module + "..").toArray(String[]::new);
    }
}
