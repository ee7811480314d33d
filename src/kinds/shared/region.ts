import * as z from "zod";
import { isRegion } from "../../aws/region.ts";

export const region = z
  .string()
  .refine(isRegion, "is not an AWS region, such as eu-west-1")
  .describe("The AWS region, such as eu-west-1.");
