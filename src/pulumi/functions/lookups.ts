// The functions that read from other APIs than Cloud Control.

import { EC2_API, incomplete, pageOf } from "../../kinds/provider/search.ts";
import type { Lookup } from "../../kinds/provider/types/rules.ts";
import { Failure } from "../../model/failure.ts";
import { isObject, type JsonObject, mappingIn } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import type { PropertyMap } from "../values.ts";
import { shownArgument, textArgument } from "./arguments.ts";
import type { FunctionContext } from "./context.ts";

const SSM: Lookup["api"] = { service: "ssm", serviceId: "SSM", target: "AmazonSSM" };
const CLOUD_FORMATION: Lookup["api"] = {
  service: "cloudformation",
  serviceId: "CloudFormation",
  version: "2010-05-15",
};

function call(
  context: FunctionContext,
  api: Lookup["api"],
  action: string,
  input: Lookup["input"],
): Promise<JsonObject> {
  return context.withAws((client) => pageOf({ client, region: context.region }, { api, action }, input));
}

/** In XML, a list of one looks like its member. */
const membersOf = (list: unknown): Record<string, unknown>[] => [list].flat().filter(isObject);

export async function getAzs(args: PropertyMap, context: FunctionContext): Promise<PropertyMap> {
  const region = args.region ? textArgument(args, "region") : context.region;
  const filter = { "Filter.1.Name": "region-name", "Filter.1.Value.1": region };
  const page = await call(context, EC2_API, "DescribeAvailabilityZones", filter);
  if (page.availabilityZoneInfo === undefined) throw incomplete("DescribeAvailabilityZones");
  return { azs: membersOf(mappingIn(page, "availabilityZoneInfo").item).map(({ zoneName }) => String(zoneName)) };
}

export async function getParameter(
  args: PropertyMap,
  context: FunctionContext,
  type: "String" | "StringList",
): Promise<PropertyMap> {
  const name = shownArgument(args, "name");
  const page = await call(context, SSM, "GetParameter", { Name: textArgument(args, "name") }).catch(
    (error: unknown) => {
      const isMissing = error instanceof Failure && error.details.code === "ParameterNotFound";
      throw isMissing ? new UserError(`There is no SSM parameter ${name} in ${context.region}.`) : error;
    },
  );
  const { Type, Value } = mappingIn(page, "Parameter");
  if (Type !== type || typeof Value !== "string") throw new UserError(`The SSM parameter ${name} is not a ${type}.`);
  return { value: type === "String" ? Value : Value.split(",") };
}

export async function importValue(args: PropertyMap, context: FunctionContext): Promise<PropertyMap> {
  const name = textArgument(args, "name");
  let NextToken = "";
  do {
    const page = await call(context, CLOUD_FORMATION, "ListExports", NextToken ? { NextToken } : {});
    const found = membersOf(mappingIn(page, "Exports").member).find(({ Name }) => Name === name);
    if (found) return { value: String(found.Value) };
    NextToken = String(page.NextToken ?? "").trim();
  } while (NextToken);
  throw new UserError(`No CloudFormation stack in ${context.region} exports ${shownArgument(args, "name")}.`);
}
