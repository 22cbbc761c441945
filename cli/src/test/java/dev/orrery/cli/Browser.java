package dev.orrery.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;

/** The system's Chromium, which can reach only loopback. Every step waits for the page, so none depends on timing. */
final class Browser implements AutoCloseable {
    private static final File CHROMIUM = new File("/usr/bin/chromium");
    private static final File DRIVER = new File("/usr/bin/chromedriver");
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(CHROMIUM)
                .addArguments(
                        "--headless",
                        // Its sandbox does not start as root, which a container's user often is.
                        "--no-sandbox",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-component-update",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--window-size=1300,1400");
        // The tests make their own certificates.
        options.setAcceptInsecureCerts(true);
        options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
        driver = new ChromeDriver(
                new ChromeDriverService.Builder().usingDriverExecutable(DRIVER).build(), options);
    }

    static boolean isInstalled() {
        return CHROMIUM.canExecute() && DRIVER.canExecute();
    }

    void open(String url) {
        driver.get("about:blank");
        driver.get(url);
    }

    @Nullable
    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** A property of each element that matches, such as its textContent. */
    List<String> read(String selector, String property) {
        Object values = run(
                "return [...document.querySelectorAll(arguments[0])].map(e => String(e[arguments[1]]))",
                selector,
                property);
        return ((List<?>) requireNonNull(values)).stream().map(String::valueOf).toList();
    }

    void awaitAll(String selector, String property, Consumer<List<String>> check) {
        eventually(() -> check.accept(read(selector, property)));
    }

    void awaitText(String selector, String... parts) {
        awaitAll(
                selector,
                "textContent",
                texts -> assertThat(String.join("\n", texts)).contains(parts));
    }

    void awaitCount(String selector, int count) {
        eventually(() -> assertThat(run("return document.querySelectorAll(arguments[0]).length", selector))
                .as(selector)
                .isEqualTo((long) count));
    }

    void click(String selector) {
        eventually(() -> driver.findElement(By.cssSelector(selector)).click());
    }

    /** Focuses an element, and presses keys. */
    void press(String selector, CharSequence... keys) {
        eventually(() -> driver.findElement(By.cssSelector(selector)).sendKeys(keys));
    }

    /** Replaces a field's text, as pasting would. */
    void fill(String selector, String text) {
        run("document.querySelector(arguments[0]).value = arguments[1]", selector, text);
    }

    void choose(String selector, String label) {
        awaitAll(
                selector + " option",
                "textContent",
                labels -> assertThat(labels).contains(label));
        run("""
                const menu = document.querySelector(arguments[0]);
                menu.selectedIndex = [...menu.options].findIndex(option => option.textContent === arguments[1]);
                menu.dispatchEvent(new Event('change'));
                """, selector, label);
    }

    /** Lays the page out for a window so wide. Zero restores the real one. */
    void emulateWidth(int pixels) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", pixels, "height", 0, "deviceScaleFactor", 0, "mobile", false));
    }

    /** Uncaught exceptions and breaches of the page's policy, since the last call. */
    List<String> errors() {
        return driver.manage().logs().get("browser").getAll().stream()
                .map(LogEntry::getMessage)
                .filter(message -> !message.contains("Failed to load resource"))
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }

    private static void eventually(ThrowingRunnable step) {
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(step);
    }
}
