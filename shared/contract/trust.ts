export const trustContract = {};
