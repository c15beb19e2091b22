"use client";
export default ({ teas }) => <p>{teas.length} teas</p>;
