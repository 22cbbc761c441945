/** Times every operation through Java, HTTP and the command line, on small and large inputs. */
@NullMarked
package dev.orrery.bench.interfaces;

import org.jspecify.annotations.NullMarked;
