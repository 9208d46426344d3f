// The style sheet shows a word's candidates. This keeps them inside the window, and adds Escape and Enter.
const text = document.querySelector(".tagged");
for (const kind of ["mouseover", "focusin"]) {
  text.addEventListener(kind, ({ target }) => {
    const word = target.closest(".word");
    if (!word) return;
    text.classList.remove("dismissed");
    text.classList.toggle("by-keyboard", kind === "focusin");
    const card = word.querySelector(".candidates"), { left, top, bottom } = word.getBoundingClientRect();
    const room = document.documentElement.clientWidth - card.offsetWidth - 8;
    card.style.left = `${Math.max(8, Math.min(left, room)) - left}px`;
    card.classList.toggle("above", bottom + card.offsetHeight > innerHeight && top > card.offsetHeight);
  });
}
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape") text.classList.add("dismissed");
  if (key === "Enter" && target.matches(".word")) target.querySelector("a").click();
});
