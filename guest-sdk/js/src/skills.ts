// Instructions that the agent loads when it needs them.

import type { Awaitable } from "./types.ts";

/** Export a list of these as `skills`. */
export interface Skill {
  name: string;
  /** One line in the model's menu, and its only cue for when to load the skill. */
  description: string;
  /** Shared indentation is removed. A function is called when the skill is loaded, so it may read `config()`. */
  instructions: string | (() => Awaitable<string>);
  /** The project does not start without these tools. */
  toolsRequired?: string[];
  examples?: string[];
}
