// Pulumi's resource provider protocol, as calls on decoded values. All names are Pulumi's.

import { UserError } from "../model/user-error.ts";
import type { PropertyMap } from "./values.ts";

export interface Failure {
  /** A property path, or empty for the whole. */
  readonly property: string;
  readonly reason: string;
}

export interface Checked {
  readonly inputs: PropertyMap;
  readonly failures: readonly Failure[];
}

export type DiffKind = "add" | "add-replace" | "delete" | "delete-replace" | "update" | "update-replace";

export interface Diff {
  readonly hasChanges: boolean;
  /** By property path. */
  readonly detailedDiff: Readonly<Record<string, DiffKind>>;
  readonly deleteBeforeReplace?: boolean;
}

export interface ResourceCall {
  readonly urn: string;
  /** Such as `aws-native:dynamodb:Table`. */
  readonly token: string;
  readonly name: string;
  /** From `customTimeouts`, in milliseconds. */
  readonly timeout?: number;
}

/** What the stack's setting `pulumi:autonaming` says of one resource. */
export interface EngineNaming {
  /** A provider may adapt a name that is proposed, but not one that is enforced. */
  readonly mode: "propose" | "enforce" | "disable";
  readonly name: string;
}

/** A resource that Pulumi's state holds. */
export interface Existing {
  readonly id: string;
  readonly outputs: PropertyMap;
  readonly inputs?: PropertyMap;
}

/** The call has failed, but the resource exists. Pulumi stores it, and calls Update at the next `up`. */
export class PartialFailure extends UserError {
  readonly resource: Existing;

  constructor(message: string, resource: Existing) {
    super(message);
    this.resource = resource;
  }
}

/** Pulumi's engine, as a provider sees it. */
export interface Host {
  /** A `status` is shown only while the resource is in progress. */
  log(severity: "status" | "info" | "warning", urn: string, message: string): Promise<void>;
  /** False only if Pulumi has certainly gone. */
  isListening(): Promise<boolean>;
}

/** The message of a `UserError` goes to the user as it is. */
export interface ResourceProvider {
  checkConfig(request: {
    readonly urn: string;
    readonly olds?: PropertyMap;
    readonly news: PropertyMap;
  }): Promise<Checked>;
  diffConfig(request: { readonly urn: string; readonly olds: PropertyMap; readonly news: PropertyMap }): Promise<Diff>;
  configure(args: PropertyMap): Promise<void>;
  check(
    request: ResourceCall & { readonly olds: PropertyMap; readonly news: PropertyMap; readonly naming?: EngineNaming },
  ): Promise<Checked>;
  diff(
    request: ResourceCall & {
      readonly old: Existing;
      readonly news: PropertyMap;
      readonly ignoreChanges: readonly string[];
    },
  ): Promise<Diff>;
  /** In a preview, the id is empty. */
  create(request: ResourceCall & { readonly news: PropertyMap; readonly preview: boolean }): Promise<Existing>;
  /** For an import, `old` has only the id. Undefined if the resource is gone. */
  read(request: ResourceCall & { readonly old: Existing }): Promise<Existing | undefined>;
  update(
    request: ResourceCall & {
      readonly old: Existing;
      readonly news: PropertyMap;
      readonly ignoreChanges: readonly string[];
      readonly preview: boolean;
    },
  ): Promise<PropertyMap>;
  delete(request: ResourceCall & { readonly old: Existing }): Promise<void>;
  invoke(
    token: string,
    args: PropertyMap,
  ): Promise<{ readonly result: PropertyMap; readonly failures: readonly Failure[] }>;
  /** As JSON, in the format of a Pulumi package's schema. */
  getSchema(): Promise<string>;
  /** The calls in progress end soon, and report what they have made. */
  cancel(): void;
  /** Resolves once every write that has been sent is recorded. */
  close(): Promise<void>;
}
