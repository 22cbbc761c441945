/** The values, answers and errors that programs get from an agent, and the options that they give it. */
@NullMarked
package dev.orrery.api;

import org.jspecify.annotations.NullMarked;
