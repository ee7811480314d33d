import * as annotation from "../manifests/annotations.ts";
import type { GivenName } from "../manifests/sources.ts";
import { addressOf } from "../model/address.ts";
import { isObject, type Json, type JsonObject, mappingIn } from "../model/json.ts";
import { closestTo } from "../model/suggest.ts";
import { describe } from "./collect.ts";
import { provisionalName, qualifiedName } from "./object-name.ts";
import { DECLARED, plain } from "./plain.ts";
import { defaultRegion } from "./region.ts";
import type { CloudControlOptions, ObjectOptions, ProviderConfigRef, Resource, ResourceOptions } from "./resource.ts";
import { withNamedSecrets } from "./secret.ts";
import { outputAt, ProgramError } from "./tokens.ts";

// The generated modules call these, and give the classes their types.

type Constructor<Options, Instance> = new (name: string, fields: object, options?: Options) => Instance;

const ANNOTATED = {
  protect: annotation.PROTECT,
  retryAfter: annotation.RETRY_AFTER,
  retryMaxDelay: annotation.RETRY_MAX_DELAY,
  pollInterval: annotation.POLL_INTERVAL,
  adopt: annotation.ADOPT,
  approve: annotation.APPROVE,
} as const;
const OBJECT_OPTIONS = ["namespace", "labels"];
const OPTIONS = [
  ...OBJECT_OPTIONS,
  ...Object.keys(ANNOTATED),
  "dependsOn",
  "exclusive",
  "retain",
  "providerConfig",
  "externalName",
  "observeOnly",
  "initial",
];
const CLOUD_CONTROL = "cloudcontrol.evenkeel.dev/v1beta1";
const SWITCHES = ["protect", "retain", "adopt", "observeOnly"];

/** JavaScript has no compiler to catch these, and a misspelt option may be the one that protects a table. */
function checkArguments(name: unknown, fields: unknown, options: unknown, known: readonly string[]): void {
  if (typeof plain(name, false, ["name"]) !== "string" || !isObject(fields) || !isObject(options))
    throw new ProgramError("A constructor takes a name, an object of fields, and perhaps an object of options.");
  for (const [key, value] of Object.entries(options)) {
    const meant = closestTo(key, known);
    if (!known.includes(key))
      throw new ProgramError(
        `There is no option "${key}". ${meant ? `Did you mean "${meant}"?` : `There are ${known.join(", ")}.`}`,
      );
    if (SWITCHES.includes(key) && typeof (value ?? false) !== "boolean")
      throw new ProgramError(`The option ${key} must be true or false.`);
    // An unset variable would otherwise mean another resource, or the default credentials.
    if (!SWITCHES.includes(key) && value !== undefined && !value)
      throw new ProgramError(`The option ${key} is ${JSON.stringify(value)}. Give it a value, or leave it out.`);
  }
}

function annotationsOf(options: ResourceOptions<object>): JsonObject | undefined {
  const { dependsOn = [], exclusive = [], externalName } = options;
  if (!Array.isArray(dependsOn) || !dependsOn.every((other) => isObject(other) && DECLARED in other))
    throw new ProgramError("dependsOn takes a list of resources, not of their outputs or names.");
  if (!Array.isArray(exclusive) || !exclusive.every((path) => typeof path === "string"))
    throw new ProgramError('exclusive takes a list of paths, such as ["tags"].');
  const given: [string, Json | undefined][] = [
    ...Object.entries(ANNOTATED).map(([option, name]): [string, Json] => [
      name,
      String(plain(Reflect.get(options, option) || "", false, [option])),
    ]),
    [annotation.DEPENDS_ON, dependsOn.map(({ address }) => address).join(", ")],
    [annotation.EXCLUSIVE, plain(exclusive.join(", "), false, ["exclusive"])],
    [annotation.EXTERNAL_NAME, plain(externalName ?? "", true, ["externalName"])],
  ];
  const set = given.filter(([, value]) => value !== "");
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

function metadataOf(name: string, { namespace, labels }: ObjectOptions): JsonObject {
  return plain({ name, namespace, labels }, false) as JsonObject;
}

function declare(
  apiVersion: string,
  kind: string,
  name: string,
  blocks: JsonObject,
  options: ResourceOptions<object>,
  stateAt?: string,
): Resource {
  const { providerConfig: config, retain, observeOnly, namespace } = options;
  const ref = typeof config === "object" ? { name: config.name, kind: config.kind } : config && { name: config };
  const target = `${apiVersion.split(".")[0]}.${kind}`;
  const { typeName } = mappingIn(blocks, "forProvider");
  const isTyped = apiVersion === CLOUD_CONTROL && typeof typeName === "string";
  const secretName = qualifiedName(name, isTyped ? typeName : target);
  const { blocks: named, stringData } = withNamedSecrets(blocks, secretName, stateAt);
  const spec = {
    ...named,
    deletionPolicy: retain ? "Orphan" : undefined,
    managementPolicies: observeOnly ? ["Observe"] : undefined,
    providerConfigRef: ref === undefined ? undefined : plain(ref, false, ["providerConfig"]),
  };
  const objectName = isTyped ? provisionalName(target, name, namespace, typeName) : name;
  const address = addressOf(target, objectName, namespace);
  const given: GivenName | undefined = isTyped ? { name, namespace, typeName, address } : undefined;
  const metadata = { ...metadataOf(objectName, options), annotations: annotationsOf(options) };
  describe({ apiVersion, kind, metadata, spec }, ["spec", "forProvider", ...(stateAt ? [stateAt] : [])], given);
  if (Object.keys(stringData).length > 0)
    describe({ apiVersion: "v1", kind: "Secret", metadata: { name: secretName, namespace }, stringData });
  const asText = (): never => {
    throw new ProgramError(`${address} is a whole resource, not text. Use one of its outputs, such as its id.`);
  };
  const own = {
    get address(): string {
      return given?.finalAddress ?? address;
    },
    [DECLARED]: true,
    [Symbol.toPrimitive]: asText,
    toJSON: asText,
    toString: asText,
  };
  // Cloud Control's properties begin with a capital, so none can be mistaken for `id`.
  const keysOf = (key: string): string[] => (stateAt && key !== "id" ? ["properties", key] : [key]);
  return new Proxy(own, {
    get: (_, key) =>
      typeof key === "symbol" || key === "then" || key in own ? Reflect.get(own, key) : outputAt(address, keysOf(key)),
  });
}

/** A class in all but its prototype, since each instance is a proxy. */
function classOf<Options, Instance>(
  make: (name: string, fields: object, options: Options) => Instance,
): Constructor<Options, Instance> {
  return function construct(name: string, fields: object = {}, options = {} as Options): Instance {
    return make(name, fields, options);
  } as unknown as Constructor<Options, Instance>;
}

/** A kind that `needsRegion` takes the program's, if its fields give none. */
export function resourceClass(
  apiVersion: string,
  kind: string,
  needsRegion = false,
): Constructor<ResourceOptions<object>, Resource> {
  return classOf((name, fields, options: ResourceOptions<object>) => {
    checkArguments(name, fields, options, OPTIONS);
    const forProvider = plain(fields, true) as JsonObject;
    const blocks = {
      forProvider:
        needsRegion && !("region" in forProvider) ? { region: defaultRegion(), ...forProvider } : forProvider,
      initProvider: options.initial && plain(options.initial, true, ["initial"]),
    };
    return declare(apiVersion, kind, name, blocks, options);
  });
}

export function cloudControlClass(typeName: string): Constructor<CloudControlOptions<object>, Resource> {
  return classOf((name, properties, options: CloudControlOptions<object>) => {
    checkArguments(name, properties, options, [...OPTIONS, "region", "roleArn"]);
    const { region = defaultRegion(), roleArn, initial } = options;
    if (region === undefined)
      throw new ProgramError(
        `${typeName} needs the option region, such as { region: "eu-west-1" }, or a call to setRegion before it.`,
      );
    const blocks = {
      forProvider: {
        ...(plain({ region, roleArn }, true) as JsonObject),
        typeName,
        desiredState: plain(properties, true),
      },
      initProvider: initial && { desiredState: plain(initial, true, ["initial"]) },
    };
    return declare(CLOUD_CONTROL, "Resource", name, blocks, options, "desiredState");
  });
}

export function configClass(
  apiVersion: string,
  kind: NonNullable<ProviderConfigRef["kind"]>,
): Constructor<ObjectOptions, ProviderConfigRef> {
  return classOf((name, spec, options: ObjectOptions) => {
    checkArguments(name, spec, options, OBJECT_OPTIONS);
    describe({ apiVersion, kind, metadata: metadataOf(name, options), spec: plain(spec, false) }, ["spec"]);
    return { name, kind };
  });
}
