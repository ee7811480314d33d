/// <reference types="vite/client" />
import type { Sample } from "./suite.ts";

const files = import.meta.glob<Record<string, Sample[]>>("./*.samples.ts", { eager: true });

/** Every list that a `*.samples.ts` of this folder exports. */
export const SAMPLES: Sample[] = Object.values(files).flatMap((file) => Object.values(file).flat());
