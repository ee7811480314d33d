// What `import … from "evenkeel"` gives, but for the constructors, which the build adds.

export { apply, destroy, plan, watch } from "./library/api.ts";
export { EvenkeelError } from "./library/error.ts";
export type {
  ApplyOptions,
  ApplyResult,
  Change,
  DestroyOptions,
  Diagnostic,
  PlanOptions,
  PlanResult,
  Problem,
  ResourceOutcome,
  ResourcePlan,
  StackEvent,
  StackOptions,
  StackSources,
  UnusedApproval,
  WatchOptions,
} from "./library/types.ts";
export { ApiError, type ApiErrorOptions, type ErrorClass } from "./program/api-error.ts";
export type { CustomClass, CustomKind, FieldDefinition, Found, KindDefinition } from "./program/custom-kind.ts";
export { defineKind } from "./program/define-kind.ts";
export type { Input, JsonInput, Output, Reference, UntypedOutput } from "./program/output.ts";
export { setRegion } from "./program/region.ts";
export type {
  CloudControlOptions,
  ObjectOptions,
  ProviderConfigRef,
  Resource,
  ResourceOptions,
} from "./program/resource.ts";
export { secret } from "./program/secret.ts";
