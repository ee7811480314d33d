import { type Json, type JsonObject, sameJson } from "../../../model/json.ts";
import { warmAboveBaseline } from "../../dynamodb/import/table-body.ts";
import { entriesOf, isList, isMap, valueAt } from "../schema/values.ts";

/** What a read says of a table that never declared these. The schema gives none of them as a default. */
const UNDECLARED: JsonObject = {
  ContributorInsightsSpecification: { Enabled: false },
  DeletionProtectionEnabled: false,
  PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: false },
  SSESpecification: { SSEEnabled: false },
  TableClass: "STANDARD",
  TimeToLiveSpecification: { Enabled: false },
};

function hasWarmedUp(part: JsonObject): boolean {
  const units = (...names: string[]): number => Number(valueAt(part, names) ?? 0);
  const { read, write } = warmAboveBaseline({
    readCapacity: units("ProvisionedThroughput", "ReadCapacityUnits"),
    writeCapacity: units("ProvisionedThroughput", "WriteCapacityUnits"),
    warmRead: units("WarmThroughput", "ReadUnitsPerSecond"),
    warmWrite: units("WarmThroughput", "WriteUnitsPerSecond"),
  });
  return (read ?? write) !== undefined;
}

/** Takes the properties of an `AWS::DynamoDB::Table`, or of one of its global indexes. */
export function withoutTableDefaults(part: JsonObject): JsonObject {
  const ofIndex = (index: Json): Json => (isMap(index) ? withoutTableDefaults(index) : index);
  const entries = entriesOf(part)
    .filter(([name, value]) => (name === "WarmThroughput" ? hasWarmedUp(part) : !sameJson(UNDECLARED[name], value)))
    .map(([name, value]) => [name, name === "GlobalSecondaryIndexes" && isList(value) ? value.map(ofIndex) : value]);
  return Object.fromEntries(entries);
}
