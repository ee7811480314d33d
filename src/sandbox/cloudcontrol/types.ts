import { AwsError } from "../errors.ts";
import { partitionOf } from "../names.ts";
import type { Context } from "../service.ts";
import { parse } from "../shape.ts";
import { describeTypeInput, TYPE_NAME } from "./requests.ts";
import { type Action, provisioningType, type ResourceSchema } from "./schemas/schema.ts";

const TYPE_ARN = new RegExp(`:type/resource/(${TYPE_NAME.replaceAll("::", "-")})$`);

function typeNotFound(typeName: string, status?: number): AwsError {
  return new AwsError("TypeNotFoundException", `The type '${typeName}' cannot be found.`, status);
}

/** C2, C15. */
export function requireType({ schemas, world }: Context, typeName: string, action: Action): ResourceSchema {
  const schema = schemas.find(world, typeName);
  if (!schema) throw typeNotFound(typeName);
  const mutates = action !== "read" && action !== "list";
  if (schema.handlers?.[action] && !(mutates && provisioningType(schema) === "NON_PROVISIONABLE")) return schema;
  throw new AwsError(
    "UnsupportedActionException",
    `Resource type ${typeName} does not support ${action.toUpperCase()} action`,
  );
}

/** C16. */
export function describeType(input: unknown, { schemas, world, region }: Context): object {
  const { Type, TypeName, Arn } = parse(describeTypeInput, input);
  if (Arn === undefined && (Type === undefined || TypeName === undefined)) {
    throw new AwsError("CFNRegistryException", "Either Arn, or Type and TypeName, must be specified");
  }
  const typeName = TypeName ?? TYPE_ARN.exec(Arn ?? "")?.[1]?.replaceAll("-", "::");
  const schema = typeName && (Type ?? "RESOURCE") === "RESOURCE" ? schemas.find(world, typeName) : undefined;
  if (!schema) throw typeNotFound(typeName ?? Arn ?? "", 404);
  return {
    Arn: `arn:${partitionOf(region)}:cloudformation:${region}::type/resource/${schema.typeName.replaceAll("::", "-")}`,
    Type: "RESOURCE",
    TypeName: schema.typeName,
    Schema: JSON.stringify(schema),
    ProvisioningType: provisioningType(schema),
    DeprecatedStatus: "LIVE",
    Visibility: "PUBLIC",
    IsDefaultVersion: true,
  };
}
