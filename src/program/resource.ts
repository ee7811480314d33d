import type { Input } from "./output.ts";

/** What any constructor returns. Its other properties are its outputs. */
export interface Resource {
  /** As plans and commands name it: `dynamodb.Table/orders`. */
  readonly address: string;
}

export interface ProviderConfigRef {
  readonly name: string;
  readonly kind?: "ProviderConfig" | "ClusterProviderConfig";
}

export interface ObjectOptions {
  /** The Kubernetes namespace, which becomes part of the address. */
  readonly namespace?: string;
  /** Kubernetes labels. They are not sent to AWS. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** What can be said of a resource of any kind. Durations are written as `90s`, `10m` or `1h30m`. */
export interface ResourceOptions<Fields = never> extends ObjectOptions {
  /** It is made after these, and deleted before them. Using an output of theirs does the same. */
  readonly dependsOn?: readonly Resource[];
  /** Refuses to delete or replace it. */
  readonly protect?: boolean;
  /** Leaves it in place when it is destroyed or pruned. */
  readonly retain?: boolean;
  /** The least time between a failure and the next try, or `never`. */
  readonly retryAfter?: string;
  /** The most time between a failure and the next try. */
  readonly retryMaxDelay?: string;
  /** How often `watch` and the operator check it. */
  readonly pollInterval?: string;
  /** The credentials to use: a ProviderConfig, or its name. */
  readonly providerConfig?: ProviderConfigRef | string;
  /** Its name in AWS, where that is not its own, or the id of one that exists. */
  readonly externalName?: Input<string>;
  /** Takes it over if it exists already. */
  readonly adopt?: boolean;
  /** The lists and maps that hold only what is declared, by their paths in a plan. What others add to them is removed. */
  readonly exclusive?: readonly string[];
  /** Only reads it, as for its outputs. */
  readonly observeOnly?: boolean;
  /** Consents to the one loss of data for which a plan printed this digest. */
  readonly approve?: string;
  /** Values that apply at creation, and are not managed afterwards. */
  readonly initial?: Partial<Omit<Fields, "region">>;
}

/** The options of a Cloud Control type, whose own properties have no region. */
export interface CloudControlOptions<Properties = never> extends ResourceOptions<Properties> {
  /** Such as `eu-west-1`. A global type needs one too, for Cloud Control's own endpoint. The default is `setRegion`'s. */
  readonly region?: string;
  /** The role that Cloud Control acts as. */
  readonly roleArn?: Input<string>;
}
