package dev.orrery.agent.internal.net;

import java.net.InetAddress;
import java.util.regex.Pattern;

/**
 * One address of this machine.
 *
 * @param device the name of its interface
 * @param lasting false for an IPv6 address that is temporary (RFC 8981) or deprecated (RFC 4862)
 * @param onDefaultRoute whether the default route leaves by its interface
 */
public record MachineAddress(String device, InetAddress address, boolean lasting, boolean onDefaultRoute) {
    private static final Pattern GUEST_BRIDGE =
            Pattern.compile("br-\\p{XDigit}{12}|(docker|podman|cni|flannel|kube-|virbr|lxcbr|lxdbr).*");

    /** Whether its interface is named like a bridge to this machine's containers or virtual machines. */
    boolean isOnGuestBridge() {
        return GUEST_BRIDGE.matcher(device).matches();
    }
}
