package toolrosella;

import com.sun.source.tree.*;
import com.sun.source.util.TreePath;
import java.util.*;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.lang.model.util.*;

/** A library's public constructors and methods, each overload apart, as adapters/java/symbols.py reads them. */
final class Api {

    final List<Object> members = new ArrayList<>(),
        mains = new ArrayList<>();
    private Compilation compilation;
    private Elements elements;

    void read(Compilation compiled) {
        compilation = compiled;
        elements = compiled.task.getElements();
        compiled.units.forEach((source, unit) -> {
            for (Tree declaration : unit.getTypeDecls()) {
                if (
                    compiled.trees.getElement(new TreePath(new TreePath(unit), declaration)) instanceof TypeElement type
                ) {
                    readType(type, source.file, true);
                }
            }
        });
    }

    private static boolean has(Element element, Modifier modifier) {
        return element.getModifiers().contains(modifier);
    }

    private void readType(TypeElement type, String file, boolean inPublic) {
        boolean isPublic = inPublic && has(type, Modifier.PUBLIC) && type.getKind() != ElementKind.ANNOTATION_TYPE;
        boolean isProgram = ElementFilter.methodsIn(type.getEnclosedElements()).stream().anyMatch(Api::isMain);
        if (isProgram) {
            mains.add(Json.object("name", elements.getBinaryName(type), "file", file, "comment", comment(type)));
        }
        for (TypeElement inner : ElementFilter.typesIn(type.getEnclosedElements())) readType(inner, file, isPublic);
        if (!isPublic || isThrowable(type)) return;
        boolean canConstruct =
            !has(type, Modifier.ABSTRACT) && (!type.getNestingKind().isNested() || has(type, Modifier.STATIC));
        List<? extends Element> all = elements.getAllMembers(type);
        boolean hasInstances =
            ElementFilter.methodsIn(all)
                .stream()
                .anyMatch(each -> isOffered(each) && !has(each, Modifier.STATIC)) ||
            ElementFilter.fieldsIn(all)
                .stream()
                .anyMatch(each -> !has(each, Modifier.STATIC));
        for (Element member : all) {
            if (!(member instanceof ExecutableElement executable) || !isOffered(executable)) continue;
            if (member.getKind() != ElementKind.CONSTRUCTOR || (canConstruct && hasInstances)) {
                members.add(describe(executable, type, file));
            }
        }
    }

    private boolean isThrowable(TypeElement type) {
        return compilation.task
            .getTypes()
            .isSubtype(type.asType(), elements.getTypeElement("java.lang.Throwable").asType());
    }

    private boolean isOffered(ExecutableElement member) {
        return has(member, Modifier.PUBLIC) && !isMain(member) && compilation.trees.getTree(member) != null;
    }

    private static boolean isMain(ExecutableElement method) {
        return (
            method.getSimpleName().contentEquals("main") &&
            has(method, Modifier.STATIC) &&
            has(method, Modifier.PUBLIC) &&
            method.getParameters().size() == 1 &&
            method.getParameters().get(0).asType().toString().startsWith("java.lang.String")
        );
    }

    private Map<String, Object> describe(ExecutableElement member, TypeElement owner, String file) {
        TreePath path = compilation.trees.getPath(member);
        long position = compilation.trees
            .getSourcePositions()
            .getStartPosition(path.getCompilationUnit(), path.getLeaf());
        var declaring = (TypeElement) member.getEnclosingElement();
        boolean isConstructor = member.getKind() == ElementKind.CONSTRUCTOR;
        return Json.object(
            "owner", owner.getQualifiedName(),
            "name", isConstructor ? "" : member.getSimpleName(),
            "declared_in", (has(declaring, Modifier.PUBLIC) ? declaring : owner).getQualifiedName(),
            "static", has(member, Modifier.STATIC),
            "varargs", member.isVarArgs(),
            "parameters", member.getParameters().stream().map(this::describe).toList(),
            "returns", member.getReturnType().toString(),
            "comment", inheritedComment(member, declaring),
            "owner_comment", isConstructor ? comment(owner) : "",
            "trivial", isTrivial((MethodTree) path.getLeaf()),
            "deprecated", elements.isDeprecated(member),
            "file", file,
            "line", Math.max(0, path.getCompilationUnit().getLineMap().getLineNumber(Math.max(0, position)))
        );
    }

    private Map<String, Object> describe(VariableElement parameter) {
        var choices = new ArrayList<>();
        boolean isFunction = false;
        if (parameter.asType() instanceof DeclaredType declared && declared.asElement() instanceof TypeElement type) {
            for (Element each : type.getEnclosedElements())
                if (each.getKind() == ElementKind.ENUM_CONSTANT) choices.add(each.getSimpleName());
            isFunction =
                elements.isFunctionalInterface(type) &&
                ElementFilter.methodsIn(elements.getAllMembers(type))
                    .stream()
                    .anyMatch(
                        each -> has(each, Modifier.ABSTRACT) && each.getReturnType().getKind() == TypeKind.DOUBLE
                    );
        }
        return Json.object(
            "name", parameter.getSimpleName(),
            "type", parameter.asType().toString(),
            "choices", choices,
            "function", isFunction
        );
    }

    private String comment(Element element) {
        return Objects.requireNonNullElse(elements.getDocComment(element), "");
    }

    private String inheritedComment(ExecutableElement method, TypeElement declaring) {
        String own = comment(method);
        if (!own.isBlank() && !own.contains("{@inheritDoc}")) return own;
        var types = new ArrayList<TypeMirror>(List.of(declaring.asType()));
        for (int i = 0; i < types.size(); i++) {
            types.addAll(compilation.task.getTypes().directSupertypes(types.get(i)));
            for (ExecutableElement other : ElementFilter.methodsIn(
                compilation.task.getTypes().asElement(types.get(i)).getEnclosedElements()
            )) {
                if (elements.overrides(method, other, declaring) && !comment(other).isBlank()) {
                    return own.replace("{@inheritDoc}", "").replaceAll("(?ms)^\\s*@.*", "") + comment(other);
                }
            }
        }
        return own;
    }

    /** It only reads, copies or sets a field. */
    private static boolean isTrivial(MethodTree method) {
        if (method.getName().toString().matches("toString|equals|hashCode|clone|compareTo|iterator|close")) return true;
        if (method.getBody() == null) {
            return method.getName().toString().matches("(get|is)[A-Z].*") && method.getParameters().isEmpty();
        }
        return method
            .getBody()
            .getStatements()
            .stream()
            .allMatch(statement ->
                statement
                    .toString()
                    .matches(
                        "return [\\w.]+(\\[\\w+\\]|\\.clone\\(\\)|\\.size\\(\\))?;" +
                            "|return \"[^\"]*\";|[\\w.]+(\\[\\w+\\])? = [\\w.]+;"
                    )
            );
    }
}
