// The name that a resource gets when its program gives none: its logical name, a hyphen and a suffix.

import { createHash } from "node:crypto";
import { UserError } from "../../model/user-error.ts";
import type { EngineNaming } from "../contract.ts";
import type { PropertyMap } from "../values.ts";
import { tokenOf } from "./case.ts";
import { revealed } from "./plain.ts";
import { isInput, type NamedSchema, pulumiNameIn } from "./properties.ts";

const SUFFIX_LENGTH = 7;

/** Limits that the schemas leave out. */
const MAX_LENGTHS: Readonly<Record<string, number>> = {
  "AWS::ElasticLoadBalancingV2::LoadBalancer": 32,
  "AWS::ElasticLoadBalancingV2::TargetGroup": 32,
  "AWS::IAM::Role": 64,
  "AWS::Lambda::Alias": 128,
  "AWS::Lambda::Function": 64,
};

/** The provider's setting `autoNaming`. */
interface AutoNaming {
  readonly autoTrim?: boolean;
  readonly randomSuffixMinLength?: number;
}

export interface NameProperty {
  /** In Pulumi's spelling. */
  readonly name: string;
  readonly minLength: number;
  readonly maxLength: number;
}

export interface NameRequest {
  /** The resource's logical name. */
  readonly name: string;
  readonly olds: PropertyMap;
  readonly news: PropertyMap;
  /** The same seed gives the same suffix. */
  readonly seed: string | Uint8Array;
  readonly autoNaming?: AutoNaming;
  readonly naming?: EngineNaming;
}

/** `Name`, else `<Type>Name`, else the only `…Name` whose prefix ends the type's name. */
export function namePropertyOf({ root, typeName }: NamedSchema): NameProperty | undefined {
  const type = (tokenOf(typeName).split(":")[2] ?? "").toLowerCase();
  const candidates = root.propertyNames.filter((name) => {
    const prefix = /^(.*)name$/.exec(name.toLowerCase())?.[1];
    if (prefix === undefined || !type.endsWith(prefix) || !isInput(root, name)) return false;
    const shape = root.property(name);
    return shape.types.size === 1 && shape.types.has("string") && shape.keyword("enum") === undefined;
  });
  const named = (wanted: string): string | undefined => candidates.find((name) => name.toLowerCase() === wanted);
  const chosen = named("name") ?? named(`${type}name`) ?? (candidates.length === 1 ? candidates[0] : undefined);
  if (chosen === undefined) return undefined;
  const shape = root.property(chosen);
  return {
    name: pulumiNameIn(root, chosen),
    minLength: shape.keyword("minLength") ?? 0,
    maxLength: shape.keyword("maxLength") || MAX_LENGTHS[typeName] || Number.POSITIVE_INFINITY,
  };
}

/** Both ends stay, since names that are built from a parent's differ at the end. */
function withoutMiddle(text: string, length: number): string {
  const head = Math.floor(length / 2);
  return text.slice(0, head) + text.slice(text.length - (length - head));
}

function generate(property: NameProperty, ending: string, { name, seed, autoNaming }: NameRequest): string {
  const shortest = autoNaming?.randomSuffixMinLength || 1;
  const room = property.maxLength - ending.length;
  let prefix = `${name}-`;
  if (prefix.length >= room) {
    if (!autoNaming?.autoTrim || room <= shortest) {
      const orTrim = autoNaming?.autoTrim ? "" : ", or set autoTrim in the provider's autoNaming";
      throw new UserError(
        `No automatic name for "${name}" fits in the ${property.maxLength} characters of ${property.name}. ` +
          `Set ${property.name}${orTrim}.`,
      );
    }
    prefix = withoutMiddle(prefix, room - shortest);
  }
  const wanted = Math.max(SUFFIX_LENGTH, shortest, property.minLength - prefix.length - ending.length);
  const length = Math.min(wanted, room - prefix.length);
  const suffix = createHash("shake256", { outputLength: length }).update(seed).digest("hex").slice(0, length);
  return prefix + suffix + ending;
}

/** Undefined if the stack has turned automatic names off. */
function newName(property: NameProperty, ending: string, request: NameRequest): string | undefined {
  const { naming, autoNaming } = request;
  if (!naming) return generate(property, ending, request);
  if (autoNaming) throw new UserError("Both pulumi:autonaming and aws-native:autoNaming are set. Remove one of them.");
  if (naming.mode === "disable") return undefined;
  if (naming.mode === "enforce" || naming.name.endsWith(ending)) return naming.name;
  return naming.name + ending;
}

/** The inputs with a name: the program's, else the one from before, else a new one. */
export function withAutoName(schema: NamedSchema, request: NameRequest): PropertyMap {
  const { olds, news } = request;
  const property = namePropertyOf(schema);
  if (!property || (news[property.name] ?? null) !== null) return news;
  const isFifo = schema.typeName === "AWS::SQS::Queue" && revealed(news.fifoQueue) === true;
  const name = olds[property.name] ?? newName(property, isFifo ? ".fifo" : "", request);
  return name === undefined ? news : { ...news, [property.name]: name };
}
