import { type Location, partitionOf } from "../names.ts";

export const USER_NAME = "sandbox";

/** Every caller is the one user of its account. */
export function userOf({ account, region }: Location): { UserId: string; Arn: string } {
  return { UserId: `AIDASANDB${account}`, Arn: `arn:${partitionOf(region)}:iam::${account}:user/${USER_NAME}` };
}
