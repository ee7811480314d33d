import { setFlagsFromString } from "node:v8";

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. With many
 * resources, that is most of the process.
 */
export function collectGarbageSooner(): void {
  setFlagsFromString("--heap-growing-percent=30");
}
