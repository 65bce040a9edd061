/** Where the command was typed. Its paths keep that meaning when the working folder changes. */
export const STARTING_FOLDER: string = process.cwd();
