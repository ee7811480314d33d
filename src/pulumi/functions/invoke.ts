import { partitionKeyOf } from "../../aws/region.ts";
import { namesIn } from "../../kinds/cloudcontrol/schema/document.ts";
import { UserError } from "../../model/user-error.ts";
import type { Failure } from "../contract.ts";
import { camelCase } from "../names/case.ts";
import { toPulumi } from "../names/convert.ts";
import { entriesOf, holdsSecret, holdsUnknown } from "../names/plain.ts";
import { typeNameOf } from "../names/tokens.ts";
import { type PropertyMap, Secret } from "../values.ts";
import { allowOnly, BadArgument, shownArgument, textArgument } from "./arguments.ts";
import { cidr } from "./cidr.ts";
import type { FunctionContext } from "./context.ts";
import { getAzs, getParameter, importValue } from "./lookups.ts";

interface IndexFunction {
  readonly takes: readonly string[];
  run(args: PropertyMap, context: FunctionContext): PropertyMap | Promise<PropertyMap>;
}

interface Partition extends PropertyMap {
  readonly partition: string;
  readonly dnsSuffix: string;
}

/** By the way that their regions' names begin. */
const PARTITIONS: Readonly<Record<string, Partition>> = {
  aws: { partition: "aws", dnsSuffix: "amazonaws.com" },
  cn: { partition: "aws-cn", dnsSuffix: "amazonaws.com.cn" },
  "us-gov": { partition: "aws-us-gov", dnsSuffix: "amazonaws.com" },
  "us-iso": { partition: "aws-iso", dnsSuffix: "c2s.ic.gov" },
  "us-isob": { partition: "aws-iso-b", dnsSuffix: "sc2s.sgov.gov" },
  "eu-isoe": { partition: "aws-iso-e", dnsSuffix: "cloud.adc-e.uk" },
  "us-isof": { partition: "aws-iso-f", dnsSuffix: "csp.hci.ic.gov" },
  eusc: { partition: "aws-eusc", dnsSuffix: "amazonaws.eu" },
};

function partitionOf(region: string): Partition {
  const partition = PARTITIONS[partitionKeyOf(region)];
  if (!partition) throw new UserError(`This version of evenkeel does not know the partition of ${region}.`);
  return partition;
}

const INDEX = new Map<string, IndexFunction>([
  ["getAccountId", { takes: [], run: async (_, context) => ({ accountId: await context.accountId() }) }],
  ["getRegion", { takes: [], run: (_, { region }) => ({ region }) }],
  ["getPartition", { takes: [], run: (_, { region }) => partitionOf(region) }],
  ["getUrlSuffix", { takes: [], run: (_, { region }) => ({ urlSuffix: partitionOf(region).dnsSuffix }) }],
  ["cidr", { takes: ["ipBlock", "count", "cidrBits"], run: cidr }],
  ["getAzs", { takes: ["region"], run: getAzs }],
  ["getSsmParameterString", { takes: ["name"], run: (args, context) => getParameter(args, context, "String") }],
  ["getSsmParameterList", { takes: ["name"], run: (args, context) => getParameter(args, context, "StringList") }],
  ["importValue", { takes: ["name"], run: importValue }],
]);

/** The arguments are the parts of the type's primary identifier. */
async function getResource(typeName: string, args: PropertyMap, context: FunctionContext): Promise<PropertyMap> {
  const schema = await context.schemaOf(typeName);
  const parts = (schema.root.document.primaryIdentifier ?? []).map((pointer) => camelCase(namesIn(pointer).join("/")));
  allowOnly(args, parts);
  const live = await context.read(typeName, parts.map((part) => textArgument(args, part)).join("|"));
  if (!live) {
    const wanted = parts.map((part) => `${part} ${shownArgument(args, part)}`).join(" and ");
    throw new UserError(`The resource was not found: no ${typeName} in ${context.region} has ${wanted}.`);
  }
  // Unlike a resource, a function's result has no `id` of Pulumi's own.
  const { awsId, ...others } = toPulumi(schema, live);
  return awsId === undefined ? others : { id: awsId, ...others };
}

async function run(token: string, args: PropertyMap, context: FunctionContext): Promise<PropertyMap> {
  const [, module, name = ""] = /^aws-native:(\w+):(\w+)$/.exec(token) ?? [];
  const builtIn = module === "index" ? INDEX.get(name) : undefined;
  if (!builtIn && (module === "index" || !/^get[A-Z]/.test(name))) {
    throw new UserError(`evenkeel does not serve the function ${token}.`);
  }
  // In a preview, Pulumi takes an empty result for one that is not known yet.
  if (holdsUnknown(args)) return {};
  if (!builtIn) return getResource(typeNameOf(`aws-native:${module}:${name.slice("get".length)}`), args, context);
  allowOnly(args, builtIn.takes);
  return builtIn.run(args, context);
}

/** A result may repeat its arguments, so it is secret if one of them is. */
export async function invoke(
  token: string,
  args: PropertyMap,
  context: FunctionContext,
): Promise<{ readonly result: PropertyMap; readonly failures: readonly Failure[] }> {
  try {
    const result = await run(token, args, context);
    if (!holdsSecret(args)) return { result, failures: [] };
    return {
      result: Object.fromEntries(entriesOf(result).map(([key, value]) => [key, new Secret(value)])),
      failures: [],
    };
  } catch (error) {
    if (error instanceof BadArgument) return { result: {}, failures: [error.failure] };
    throw error;
  }
}
