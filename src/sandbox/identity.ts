import { type Place, partitionOf } from "./names.ts";
import type { Service } from "./service.ts";

const USER_NAME = "sandbox";

/** Every caller is the one user of its account. */
function userOf({ account, region }: Place): { UserId: string; Arn: string } {
  return { UserId: `AIDASANDB${account}`, Arn: `arn:${partitionOf(region)}:iam::${account}:user/${USER_NAME}` };
}

export const sts: Service = {
  GetCallerIdentity: { write: false, run: (_, context): object => ({ ...userOf(context), Account: context.account }) },
};

export const iam: Service = {
  GetUser: {
    write: false,
    run: (_, context): object => ({
      User: { ...userOf(context), UserName: USER_NAME, Path: "/", CreateDate: new Date(0).toISOString() },
    }),
  },
};
