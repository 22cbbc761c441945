package dev.orrery.daemon.settings;

import dev.orrery.agent.AgentBuilder;
import dev.orrery.daemon.services.Collector;
import dev.orrery.daemon.services.Service;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/**
 * An agent's options, merged from every source, with the files that they name read and checked. The command line
 * overrides {@code ORRERY_*} variables, which override the configuration file. Lists are concatenated.
 *
 * @param values each option's value by its key, to tell what a reload would change
 */
public record Settings(
        AgentOptions options,
        Map<String, Optional<Object>> values,
        AgentBuilder builder,
        ApiFiles files,
        ApiOptions.Checked api,
        Optional<DnsOptions.Checked> dns,
        List<Service> services) {

    /** Reads the settings of a parsed command. {@code options} is the command itself or a mixin of it. */
    public static Settings of(AgentOptions options, CommandSpec command, Map<String, String> environment) {
        Map<String, OptionSpec> byKey = new LinkedHashMap<>();
        command.options().forEach(option -> byKey.put(option.longestName().substring(2), option));
        byKey.keySet().removeAll(List.of("help", "format"));
        ParseResult line = command.commandLine().getParseResult();
        Set<OptionSpec> fromVariables = EnvironmentVariables.applyTo(byKey, line::hasMatchedOption, environment);
        byKey.remove("config");
        Path config = options.config();
        if (config != null) {
            ConfigFile file = new ConfigFile(config);
            file.applyTo(byKey, option -> line.hasMatchedOption(option) || fromVariables.contains(option));
            options.addTables(file);
        }
        Map<String, Optional<Object>> values = new LinkedHashMap<>();
        byKey.forEach((key, option) -> values.put(key, Optional.ofNullable(option.getValue())));
        List<Service> services = options.services();
        // These two include the file's tables, which are not among the options' values.
        values.put("set", Optional.of(options.attributes()));
        values.put(
                "collect",
                Optional.of(
                        services.stream().filter(Collector.class::isInstance).toList()));
        // The log level takes effect only if nothing has been logged yet.
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", options.logLevel());
        ApiFiles files = options.files(environment);
        return new Settings(
                options,
                values,
                options.builder().dataDir(files.directory()),
                files,
                options.api(),
                options.dns(),
                services);
    }

    /** Reads the settings again for a reload, from the original arguments of {@code orrery agent}. */
    public static Settings of(List<String> arguments, Map<String, String> environment) {
        AgentOptions options = new AgentOptions();
        CommandLine line = new CommandLine(options).setExpandAtFiles(false);
        line.parseArgs(arguments.toArray(String[]::new));
        return of(options, line.getCommandSpec(), environment);
    }
}
