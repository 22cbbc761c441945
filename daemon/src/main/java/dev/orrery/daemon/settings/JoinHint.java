package dev.orrery.daemon.settings;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.daemon.text.ShellQuoting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The message that tells the founder of a cluster how to start a second agent. */
public record JoinHint(
        MeshOptions mesh, @Nullable Path keyFile, @Nullable String cluster, boolean hasIdentity) {
    /** @param staleKey whether the cluster has replaced the key in the founder's file */
    public List<String> lines(String gossipAddress, Path dataDir, boolean staleKey) {
        String address = gossipAddress.replaceFirst("^(0\\.0\\.0\\.0|\\[[0:]+]):", "THIS-HOST:");
        Path key = keyFile != null ? keyFile : dataDir.resolve("cluster.key");
        String command = "  " + ShellQuoting.orrery() + " agent "
                + (mesh.isMesh()
                        ? mesh.linkingTo(ShellQuoting.quote(address))
                        : "--join " + ShellQuoting.quote(address))
                + " --key-file "
                + (staleKey
                        ? "CURRENT.key"
                        : ShellQuoting.quote(key.toAbsolutePath().toString()))
                + (cluster == null ? "" : " --cluster " + ShellQuoting.quote(cluster))
                + (hasIdentity ? " --identity ITS-OWN.pem" : "");
        List<String> lines = new ArrayList<>();
        HostPort own = HostPort.parse(gossipAddress, 0);
        if (own.resolve().getAddress().isLoopbackAddress()) {
            lines.add("To join it from this machine (other machines need it started with --bind ADDR):");
            lines.add(command + (hasIdentity ? "" : " --name /second")
                    + " --bind " + ShellQuoting.quote(new HostPort(own.host(), 0).toString())
                    + " --http 127.0.0.1:0 --data-dir "
                    + ShellQuoting.quote(dataDir.toAbsolutePath().normalize() + "-second"));
        } else {
            lines.add("To join it, copy the key file to another machine and run there:");
            lines.add(command + (address.startsWith("[") ? " --bind '[::]'" : " --bind 0.0.0.0"));
        }
        if (staleKey) {
            lines.add("The cluster's key has been changed: CURRENT.key is the file that `orrery keys use` was given.");
        }
        return lines;
    }
}
