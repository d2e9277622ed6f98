//! The declarations of functions in preprocessed C. Their types stay text, for the compiler to settle.

use std::collections::HashSet;

use tree_sitter::{Node, Parser};

/// A function as it is written.
pub struct Declaration {
    pub name: String,
    /// As the preprocessor names it.
    pub file: String,
    pub is_static: bool,
    pub is_definition: bool,
    pub result: Declared,
    pub parameters: Vec<Declared>,
}

/// A parameter or a result.
#[derive(Default)]
pub struct Declared {
    /// Empty if it has none.
    pub name: String,
    /// The qualifiers and the type that stand before the declarator, such as `const real`. Empty for `...`.
    pub base: String,
    /// What the declarator makes of the base, from the name outward.
    pub layers: Vec<Layer>,
    pub text: String,
}

pub enum Layer {
    Pointer,
    /// With the expression for its length, if one is stated.
    Array(Option<String>),
    Function,
}

/// Every function that is declared outside the system's headers, in order.
pub fn functions(preprocessed: &str) -> Vec<Declaration> {
    let (code, files) = own_code(preprocessed);
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_c::LANGUAGE.into()).expect("the grammar suits the parser");
    let tree = parser.parse(&code, None).expect("nothing cancels the parser");
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        match node.kind() {
            "function_definition" | "declaration" => {
                found.extend(function(node, &code, files[node.start_position().row]))
            }
            // An extension that the grammar lacks must not hide the functions around it.
            "translation_unit" | "ERROR" => pending.extend(children(node).into_iter().rev()),
            _ => {}
        }
    }
    found
}

/// The lines that are not from the system's headers, and the file of each.
fn own_code(preprocessed: &str) -> (String, Vec<&str>) {
    let (mut code, mut files, mut file, mut system) = (String::new(), Vec::new(), "", HashSet::new());
    for line in preprocessed.lines() {
        if !line.trim_start().starts_with('#') {
            if !system.contains(file) {
                code.extend([line, "\n"]);
                files.push(file);
            }
        } else if line.strip_prefix("# ").is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
            && let Some((name, flags)) = line.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'))
        {
            // In `# LINE "FILE" FLAGS`, 1 enters a file and 3 marks the system's text.
            file = name;
            system.extend(flags.starts_with(" 1 3").then_some(name));
        }
    }
    (code, files)
}

fn function(node: Node, code: &str, file: &str) -> Option<Declaration> {
    let (mut result, lists) = declared(node, code);
    let storage = children(node).into_iter().filter(|child| child.kind() == "storage_class_specifier");
    let storage: Vec<&str> = storage.map(|child| &code[child.byte_range()]).collect();
    if !matches!(result.layers.first(), Some(Layer::Function)) {
        return None;
    }
    result.layers.remove(0);
    let parameters = children(*lists.last()?).into_iter().map(|parameter| declared(parameter, code).0);
    let is_void = |parameter: &Declared| parameter.text == "void";
    Some(Declaration {
        name: std::mem::take(&mut result.name),
        file: file.to_owned(),
        is_static: !storage.is_empty() && !storage.contains(&"extern"),
        is_definition: node.kind() == "function_definition",
        result: Declared { text: result.base.clone(), ..result },
        parameters: parameters.filter(|parameter| !is_void(parameter)).collect(),
    })
}

/// Also gives the lists of parameters that the declarator holds, the innermost last.
fn declared<'a>(node: Node<'a>, code: &str) -> (Declared, Vec<Node<'a>>) {
    let text = |node: Node| code[node.byte_range()].split_whitespace().collect::<Vec<_>>().join(" ");
    let ty = node.child_by_field_name("type");
    let base = children(node).into_iter().filter(|&child| Some(child) == ty || child.kind() == "type_qualifier");
    let base: Vec<String> = base.map(text).filter(|word| !["__extension__", "_Noreturn"].contains(&&**word)).collect();
    let (mut found, mut lists) = (Declared { base: base.join(" "), ..Declared::default() }, Vec::new());
    let mut next = node.child_by_field_name("declarator");
    while let Some(declarator) = next {
        next = declarator.child_by_field_name("declarator");
        match declarator.kind().trim_start_matches("abstract_") {
            "pointer_declarator" => found.layers.push(Layer::Pointer),
            "array_declarator" => found.layers.push(Layer::Array(declarator.child_by_field_name("size").map(text))),
            "function_declarator" => {
                found.layers.push(Layer::Function);
                lists.extend(declarator.child_by_field_name("parameters"));
            }
            "identifier" => found.name = text(declarator),
            _ => next = next.or(declarator.named_child(0)),
        }
    }
    found.layers.reverse();
    if node.kind() != "function_definition" {
        found.text = text(node);
    }
    (found, lists)
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}
