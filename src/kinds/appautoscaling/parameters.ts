import { text } from "../../manifests/field-schemas.ts";

// The fields by which a target and a policy say what they scale.

export const serviceNamespace = text.describe("The service that is scaled, such as dynamodb.");
export const resourceId = text.describe("What is scaled, such as table/orders or table/orders/index/by-email.");
export const scalableDimension = text.describe("The dimension, such as dynamodb:table:ReadCapacityUnits.");
