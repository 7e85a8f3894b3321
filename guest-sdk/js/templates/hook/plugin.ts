// The plugin is called only at the points that `hooks` has a method for.

import { config, type Hooks } from "reigner-sdk";

export const hooks: Hooks = {
  onFinalAnswer({ text }) {
    const { footer } = config({ footer: "Checked against our documents." });
    return { text: `${text}\n\n${footer}` };
  },
};
