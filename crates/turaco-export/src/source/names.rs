//! Which names a generated function may have. The program's own names appear only in comments.

use crate::options::Language;
use turaco_core::{Error, Result, message, option};

const LONGEST: usize = 200;

const C_WORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else enum \
    extern false float for goto if inline int long main nullptr register restrict return short signed sizeof static \
    static_assert struct switch thread_local true typedef typeof union unsigned void volatile while linux unix \
    abort abs bcmp bcopy bzero calloc div exit ffs fork free getchar index labs malloc printf putchar puts rand \
    realloc rindex scanf signgam fpclassify isfinite isgreater isinf isless isnan isnormal isunordered signbit \
    memccpy memchr memcmp memcpy memmove memset stpcpy strcat strchr strcmp strcoll strcpy strcspn strdup strerror \
    strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strsignal strspn strstr strtok strxfrm \
    NAN INFINITY HUGE_VAL NULL";

/// Each also comes with the suffix `f` or `l`.
const C_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp exp10 exp2 \
    expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb j0 j1 jn ldexp lgamma llrint llround log \
    log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round scalb \
    scalbln scalbn significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn";

const RUST_WORDS: &str = "Self abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro main match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

/// Besides WGSL's, most of which GLSL shares.
const GLSL_WORDS: &str = "all any atan attribute bool buffer centroid common dFdx dFdy do double equal external faceforward \
    filter fixed flat float greaterThan greaterThanEqual half highp in inout input int interface invariant inverse \
    inversesqrt isinf isnan layout lessThan lessThanEqual long lowp main matrixCompMult mediump mod noise1 noise2 noise3 \
    noise4 not notEqual out outerProduct output precision roundEven sample short smooth superp uint uniform unsigned \
    varying void";

/// The starts of the names of GLSL's types and of its texture functions.
const GLSL_STEMS: &str =
    "gl_ vec ivec uvec bvec dvec hvec fvec mat dmat sampler isampler usampler image iimage uimage texture";

pub(super) fn is_identifier(name: &str) -> bool {
    let mut letters = name.chars();
    letters.next().is_some_and(|first| first.is_alphabetic() || first == '_')
        && letters.all(|letter| letter.is_alphanumeric() || letter == '_')
}

pub(super) fn check_name(name: &str, language: Language) -> Result<()> {
    let plain = name.is_ascii() && name.len() <= LONGEST && is_identifier(name);
    let problem = if !plain || name.starts_with('_') || name.contains("__") {
        "it must be a letter followed by letters, digits and single underscores"
    } else if is_reserved(name, language) {
        "the language or its library already uses it"
    } else {
        return Ok(());
    };
    Err(Error::options(format!("the function cannot be named {name:?}: {problem}"))
        .advise(message!["choose another with ", option("name")]))
}

pub(super) fn is_reserved(name: &str, language: Language) -> bool {
    let listed = |words: &str, name: &str| words.split(' ').any(|word| word == name);
    let in_wgsl = [naga::keywords::wgsl::RESERVED, naga::keywords::wgsl::BUILTIN_IDENTIFIERS].concat().contains(&name);
    match language {
        Language::C => {
            let function =
                [Some(name), name.strip_suffix(['f', 'l'])].iter().flatten().any(|name| listed(C_FUNCTIONS, name));
            function || listed(C_WORDS, name) || name.ends_with("_t")
        }
        Language::Rust => listed(RUST_WORDS, name),
        Language::Glsl => {
            let sized = |rest: &str| {
                rest.is_empty() || rest.starts_with(|next: char| next.is_ascii_digit() || next.is_uppercase())
            };
            let typed = GLSL_STEMS.split(' ').any(|stem| name.strip_prefix(stem).is_some_and(sized));
            in_wgsl || typed || listed(GLSL_WORDS, name) || format!("{name}_").starts_with("gl_")
        }
        Language::Wgsl => in_wgsl,
    }
}
