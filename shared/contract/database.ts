export const databaseContract = {};
