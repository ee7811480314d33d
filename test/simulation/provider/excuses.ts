export const ASKED = "evenkeel asked about a create that was never answered";
export const UNREAD = "it was deleted before it was ever read";
export const RACED = "a write raced with the outsider's";
export const STALE = "a stale read hid a write";
export const REPEATED = "a write was repeated after an interrupted apply";
export const PUT_BACK = "its manifest was put back after a replacement was interrupted";

export const EXCUSES = {
  "stopped for a person": { names: [ASKED, UNREAD], ceiling: 10 },
  allowed: { names: [RACED, STALE, REPEATED, PUT_BACK], ceiling: 10 },
};
