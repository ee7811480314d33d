// What `import … from "evenkeel"` gives, but for the constructors, which the build adds.

export type { Input, JsonInput, Output, Reference, UntypedOutput } from "./program/output.ts";
export type {
  CloudControlOptions,
  ObjectOptions,
  ProviderConfigRef,
  Resource,
  ResourceOptions,
} from "./program/resource.ts";
